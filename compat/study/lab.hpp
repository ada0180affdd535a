// Release 0.1.0 had this header, whose classes have since been renamed. Their old names remain as aliases.
#pragma once

#include "icsim/study/trial_runner.hpp"
