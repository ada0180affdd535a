#!/usr/bin/env bash
# Checks the layout and style of all code, or of the files given.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages clang-format clang-tidy shellcheck
build all
cd "$repository"
files=("$@")
((${#files[@]} > 0)) || mapfile -t files < <(find sim tests -name '*.[ch]pp' -o -name '*.js' | sort)

clang-format --dry-run --Werror "${files[@]}"
find .ci/run scripts tests -type f \( -name '*.sh' -o -name run \) -exec shellcheck {} +
printf '%s\n' "${files[@]}" | grep '\.cpp$' |
  xargs -P "$(build_jobs)" -n 1 clang-tidy -p "$build_folder" --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "Lint passed."
