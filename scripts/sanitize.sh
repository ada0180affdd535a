#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UBSan. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build_folder=$repository/build/sanitized
cmake_options=(-DICSIM_SANITIZE=ON -DICSIM_PROBE=OFF)
build all
exec ctest --test-dir "$build_folder" --output-on-failure --no-tests=error -j "$(nproc)" "$@"
