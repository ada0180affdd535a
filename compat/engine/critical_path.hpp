#pragma once

#include "icsim/engine/task_record.hpp"
#include "icsim/engine/task_runner.hpp"
