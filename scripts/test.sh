#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build all
exec ctest --test-dir "$build_folder" --output-on-failure --no-tests=error -j "$(nproc)" "$@"
