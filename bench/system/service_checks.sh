#!/bin/bash
# Run by service.sh, inside its booted root.
set -euo pipefail
[ -e /root/python3-picamera2.deb ] || { echo "Run service.sh instead: this changes the system." && exit 1; }
cd /usr/src/lookback
# shellcheck source=bench/system/checks.sh
. bench/system/checks.sh
trap '[ $? = 0 ] || journalctl --boot --lines 30 --no-pager' EXIT
SETTINGS=/var/lib/lookback/settings.toml

shows() { [ "$(systemctl show lookback --value --property "$1")" = "$2" ]; }
logged() { journalctl --boot --unit lookback --grep "$1"; }
soon() { for _ in {1..60}; do "$@" && return || sleep 1; done && false; }
ctl() { as "$1" systemctl --no-ask-password "${@:2}"; }
may() { as "$1" sh -c "pkcheck --action-id org.freedesktop.$2 --process \$\$"; }
sandboxed() { nsenter --target "$(systemctl show lookback --value --property MainPID)" --mount runuser -u lookback -- "$@"; }

mkdir -p /run/systemd/system/lookback.service.d
printf '%s\n' "[Service]" ExecStart= "ExecStart=/opt/lookback/current/bin/lookback run --simulate" \
    WatchdogSec=8 RestartSec=1 >/run/systemd/system/lookback.service.d/simulate.conf
systemctl daemon-reload
cp systemd/settings.toml $SETTINGS
rm -rf /var/lib/lookback/store

check "the owner starts it, and it says that it is ready" ctl owner start lookback
sleep 12
check "it feeds the watchdog" shows NRestarts 0
check "the owner writes to the store meanwhile" as owner lookback classes add reed
check "it cannot see /home" refused "Permission denied" sandboxed ls /home
check "it cannot write outside its home" refused "Read-only" sandboxed touch /run/lock/file
check "it can write in its working directory" sandboxed touch /run/lookback/file
mkdir -p /media/stick && mount -t tmpfs stick /media/stick && touch /media/stick/photo.jpg
check "it sees a stick that is mounted later" sandboxed cat /media/stick/photo.jpg
check "a stranger cannot stop it" refused "authentication required" ctl stranger stop lookback
check "the owner cannot stop another unit" refused "authentication required" ctl owner stop gpsd.socket
for action in timedate1.set-time timedate1.set-ntp login1.power-off; do
    check "the service may $action" may lookback $action
    check "a stranger may not" refused "authentication" may stranger $action
done
check "the owner stops it" ctl owner stop lookback
check "that was clean" shows Result success
check "it stored frames, and said so in the journal" logged "Stored [1-9]"

check "the owner restarts it" ctl owner restart lookback
systemctl kill --signal STOP lookback
check "the watchdog ends a frozen daemon" soon logged "Watchdog timeout"
check "it is started again" soon shows NRestarts 1
check "and is ready" soon shows SubState running

old=$(readlink /opt/lookback/current)
sed -i 's/^    session.stop_on_signals()$/    raise SystemExit(1)/' firmware/cli/running.py
check "an upgrade that cannot start is taken back" \
    refused "still in place" env PIP_NO_INDEX=1 PIP_FIND_LINKS=/root/wheels systemd/install.sh
check "it had been tried" logged "status=1/FAILURE"
check "the old release is in use" test "$old" = "$(readlink /opt/lookback/current)"
check "and is running" soon shows SubState running

echo "nonsense" >>$SETTINGS
check "bad settings stop it" refused "failed" systemctl restart lookback
sleep 3
check "with status 78" shows ExecMainStatus 78
check "and no restart" shows SubState failed
cp systemd/settings.toml $SETTINGS
check "the store is sound" as owner lookback check
