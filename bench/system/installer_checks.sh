#!/bin/bash
# Run by installer.sh, inside its root.
set -euo pipefail
[ -e /root/python3-picamera2.deb ] || { echo "Run installer.sh instead: this changes the system." && exit 1; }
cd /usr/src/lookback
# shellcheck source=bench/system/checks.sh
. bench/system/checks.sh
DATA=/var/lib/lookback CONFIG=/boot/firmware/config.txt

fingerprint() { find "$@" -type f -exec sha256sum {} + | sort; }
simulate() { as "$1" timeout --preserve-status 8 lookback run --simulate | grep 'Stored [1-9]'; }
can_change_all() { [ -z "$(as "$1" find $DATA ! -writable -print -o ! -readable -print 2>&1 | tee /dev/stderr)" ]; }
releases() { find /opt/lookback -maxdepth 1 -name 'release-*'; }

rm -rf $DATA /opt/lookback
stock=$(cat $CONFIG)
check "installs" systemd/install.sh --user owner --rtc ds3231
check "the unit verifies" test -z "$(systemd-analyze verify lookback.service 2>&1)"
check "the unit is enabled" systemctl is-enabled lookback
check "I2C is at 400 kHz" grep -x dtparam=i2c_arm_baudrate=400000 $CONFIG
check "apt has numpy 1" python3 -c "import numpy; assert numpy.__version__ < '2'"
check "the venv has numpy 2" /opt/lookback/current/bin/python -c "import numpy; assert numpy.__version__ > '2'"

for users in "lookback owner" "owner lookback" "root owner"; do
    read -r maker other <<<"$users"
    rm -rf $DATA/store
    check "$maker makes a store" simulate "$maker"
    check "$maker changes a setting" as "$maker" lookback settings set site.position 47.37 8.54
    check "$other can change every file" can_change_all "$other"
done
check "the service's user adds frames to it" simulate lookback
check "the owner checks the store" as owner lookback check
check "a stranger cannot read it" refused "Permission denied" as stranger cat $DATA/store/facts.log
check "a stranger is told why" refused "only for the group" as stranger lookback status
check "the service cannot change the program" test -z "$(as lookback find /opt/lookback -writable)"
check "it needs no network" unshare --net runuser -u owner -- lookback model

before=$(fingerprint $DATA $CONFIG /etc/group /etc/systemd/system)
check "installs again" systemd/install.sh --user owner
check "that changed nothing" test "$before" = "$(fingerprint $DATA $CONFIG /etc/group /etc/systemd/system)"

data=$(fingerprint $DATA) old=$(releases)
sed -i 's/^version = .*/version = 99.0/' setup.cfg
cp firmware/daemon/running.py /root/daemon.py
echo 'raise SystemExit("a broken release")' >>firmware/daemon/running.py
check "a broken upgrade fails" refused "a broken release" systemd/install.sh
check "it leaves only the old release" test "$old" = "$(releases)"
check "which still runs" as owner lookback model
cp /root/daemon.py firmware/daemon/running.py
check "upgrades" systemd/install.sh
check "to the new version" grep 99.0 <(as owner lookback --version)
check "the old release is gone" test ! -e "$old"

check "uninstalls" systemd/install.sh --uninstall
check "uninstalls again" systemd/install.sh --uninstall
check "no program is left" test -z "$(find /etc /opt /usr/local -name '*lookback*' ! -type d)"
check "config.txt is as it was" test "$stock" = "$(cat $CONFIG)"
check "the data is untouched" test "$data" = "$(fingerprint $DATA)"
