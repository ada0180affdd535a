#!/usr/bin/env bash
# Checks the layout and style of all code, or of the files given.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages clang-format clang-tidy shellcheck
build all
cd "$repository"
files=("$@")
((${#files[@]} > 0)) || mapfile -t files < <(find sim compat tests tools examples -name '*.[ch]pp' -o -name '*.cu*' -o -name '*.js' | sort)

clang-format --dry-run --Werror "${files[@]}"
find .ci/run scripts tests -type f \( -name '*sh' -o -name run \) -exec shellcheck {} +
# The batches that the build compiles the files in.
mapfile -t batches < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",\?$|\1|p' "$build_folder/compile_commands.json")
grep -lFf <(printf '/%s"\n' "${files[@]}") "${batches[@]}" |
  xargs -d '\n' -P "$(build_jobs)" -n 1 clang-tidy -p "$build_folder" --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "Lint passed."
