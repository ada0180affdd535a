#!/usr/bin/env bash
# Fits the figures in stacks/ to a folder of measurements, and prints the tables of docs/accuracy.md.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

measurements=${1:?usage: scripts/fit.sh MEASUREMENTS_FOLDER}

refit() {
  local figures
  build icsim-fit
  figures=$("$build_folder/icsim-fit" "$1" figures "$measurements")
  echo "$figures" >"$repository/stacks/$2"
}

refit collectives fitted.yaml
# What compute hides of the communication depends on the figures, so the steps are fitted twice.
refit steps compute.yaml
refit steps compute.yaml
# Each round moves a figure of serving by a factor of two at most.
refit serving serving.yaml
refit serving serving.yaml
build icsim-fit
for subject in collectives steps serving networks; do
  for table in accuracy held-out; do
    "$build_folder/icsim-fit" "$subject" "$table" "$measurements"
    echo
  done
done
