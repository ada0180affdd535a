#!/usr/bin/env bash
# Builds the program one file at a time. The usual build compiles files in batches, where a file that lacks an
# #include borrows it from its neighbour. This build is not optimised, since it is never run.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build_folder=$repository/build/unbatched
cmake_options=(-DCMAKE_UNITY_BUILD=OFF -DICSIM_TESTS=OFF -DICSIM_PROBE=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0)
build "$@" all
