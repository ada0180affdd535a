#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UBSan. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build_folder=$repository/build/sanitized
cmake_options=(-DICSIM_SANITIZE=ON -DICSIM_PROBE=OFF)
build all
# Every run forks, which a large quarantine makes slow.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=16}
exec ctest --test-dir "$build_folder" --output-on-failure --no-tests=error -j "$(nproc)" "$@"
