#!/bin/bash
# The installer in a Bookworm root: first and second install, upgrades, permissions, uninstall. As root:
#   installer.sh ROOT_FOLDER
set -euo pipefail
root=$(realpath -m "${1:?name a folder for the root}") suite=bookworm architecture=$(dpkg --print-architecture)
# shellcheck source=bench/system/pi_like.sh
. "$(dirname "$0")/pi_like.sh"

make_pi_like python3-numpy
inside /usr/src/lookback/bench/system/installer_checks.sh
