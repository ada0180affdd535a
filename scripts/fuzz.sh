#!/usr/bin/env bash
# Fuzzes each family of readers, or those named, for ICSIM_FUZZ_SECONDS (600). Findings go to build/fuzz/.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages clang "libclang-rt-dev"
build_folder=$repository/build/fuzz
cmake_options=(-DCMAKE_CXX_COMPILER=clang++ -DICSIM_SANITIZE=ON -DICSIM_FUZZ=ON -DICSIM_PROBE=OFF)
build icsim-fuzz
cd "$build_folder"
(($# > 0)) || set -- scenario config curves topology tables kineto chakra
for family in "$@"; do
  mkdir -p "corpus/$family"
  seeds=("$repository/tests/fuzz/cases/$family")
  [[ $family == scenario ]] && seeds+=("$repository/tools/schema/examples")
  ICSIM_FUZZ=$family ./icsim-fuzz "corpus/$family" "${seeds[@]}" -artifact_prefix="$family-" \
    -max_total_time="${ICSIM_FUZZ_SECONDS:-600}" -max_len=4096 -timeout=60 -rss_limit_mb=6000
done
