#!/bin/bash
# The unit under a real systemd: boots a Bookworm root with no network, in the simulated world. As root:
#   service.sh ROOT_FOLDER
# Also needs systemd-nspawn.
set -euo pipefail
root=$(realpath -m "${1:?name a folder for the root}") suite=bookworm architecture=$(dpkg --print-architecture)
# shellcheck source=bench/system/pi_like.sh
. "$(dirname "$0")/pi_like.sh"

make_pi_like systemd-sysv
inside /usr/src/lookback/systemd/install.sh --user owner
inside /opt/lookback/current/bin/pip download --quiet --dest /root/wheels setuptools /usr/src/lookback
cat >"$root/etc/systemd/system/checks.service" <<UNIT
[Unit]
Wants=dbus.service
After=dbus.service
SuccessAction=exit
FailureAction=exit
[Service]
Type=oneshot
ExecStart=/usr/src/lookback/bench/system/service_checks.sh
StandardOutput=tty
TTYPath=/dev/console
UNIT
systemd-nspawn --quiet --directory "$root" --register=no --keep-unit --private-network --link-journal=no \
    --console=read-only --boot -- --unit=checks.service --show-status=no
