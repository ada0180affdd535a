#!/usr/bin/env bash
# Fits stacks/fitted.yaml to a folder of measurements, and prints the tables of docs/accuracy.md.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

measurements=${1:?usage: scripts/fit.sh MEASUREMENTS_FOLDER}
build icsim-fit
figures=$("$build_folder/icsim-fit" figures "$measurements")
echo "$figures" >"$repository/stacks/fitted.yaml"
build icsim-fit
"$build_folder/icsim-fit" accuracy "$measurements"
echo
"$build_folder/icsim-fit" held-out "$measurements"
