#!/usr/bin/env bash
# Installs what is missing, builds icsim and runs it with the arguments given.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build icsim
exec "$build_folder/icsim" "$@"
