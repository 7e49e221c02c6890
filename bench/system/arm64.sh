#!/bin/bash
# The installer, and then the tests, on arm64 Trixie under qemu-user. Slow. As root:
#   arm64.sh ROOT_FOLDER [PYTEST_ARGUMENT...]
set -euo pipefail
root=$(realpath -m "${1:?name a folder for the root}") suite=trixie architecture=arm64
shift
# shellcheck source=bench/system/pi_like.sh
. "$(dirname "$0")/pi_like.sh"

make_pi_like python3-venv
inside /usr/src/lookback/systemd/install.sh --user owner
inside systemd-analyze verify lookback.service
inside /opt/lookback/current/bin/pip install hypothesis pytest scipy
inside env -C /usr/src/lookback LOOKBACK_HOME=/var/lib/lookback /opt/lookback/current/bin/python -m pytest "$@"
