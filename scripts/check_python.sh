#!/usr/bin/env bash
# Tests the Python package against the built program, and checks its style and its types.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages mypy python3-matplotlib python3-pandas python3-pytest
build icsim
# Debian 12 has no package of ruff, so it comes from conda-forge unless it is installed.
PATH=$PATH:$build_folder/ruff/bin
if ! command -v ruff >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Install ruff, or micromamba, with which this script fetches it." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$build_folder/ruff" --channel conda-forge ruff >&2
fi

cd "$repository/python"
export PYTHONDONTWRITEBYTECODE=1 RUFF_NO_CACHE=true
# Debian's packages are seen only by Debian's Python.
ICSIM=$build_folder/icsim /usr/bin/python3 -m pytest --quiet -p no:cacheprovider
ruff check
ruff format --check
/usr/bin/python3 -m mypy --cache-dir "$build_folder/mypy"
