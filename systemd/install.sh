#!/bin/bash
# Installs, upgrades or removes Lookback on 64-bit Raspberry Pi OS. See docs/building.md.
set -euo pipefail
umask 022

USAGE="Usage: sudo $0 [--rtc CHIP] [--user NAME] | --uninstall
  --rtc CHIP   an I2C clock module, such as ds3231 or pcf8523, or none. An upgrade keeps the last choice
  --user NAME  who may use the device without sudo. By default, you
  --uninstall  remove the program and keep all data"
SOURCE=$(dirname "$(dirname "$(realpath "$0")")")
PROGRAM=/opt/lookback
DATA=/var/lib/lookback
BOOT_CONFIG=/boot/firmware/config.txt
BACKOFF=/etc/systemd/system/lookback.service.d/backoff.conf
PACKAGES=(dbus gpsd polkitd python3-venv python3-picamera2 python3-rpi-lgpio python3-smbus2 python3-spidev)
declare -A PLACES=(
    [lookback.service]=/etc/systemd/system/lookback.service
    [lookback.sh]=/usr/local/bin/lookback
    [lookback.polkit.rules]=/etc/polkit-1/rules.d/60-lookback.rules
    [lookback.udev.rules]=/etc/udev/rules.d/60-lookback.rules
    [lookback.tmpfiles]=/etc/tmpfiles.d/lookback.conf
)

fail() {
    echo "Error: $*" >&2
    exit 1
}

booted() { [ -d /run/systemd/system ]; } # not so while an image is being prepared

as_service() { runuser -u lookback -- env -C / LOOKBACK_HOME=$DATA "$@"; }

# Replaces our block of config.txt with the given lines. The board cannot boot from half a file.
write_boot_block() {
    {
        awk '/^# Lookback begins$/ { ours = 1 }
             !ours { print } /^# Lookback ends$/ { ours = 0 } END { exit ours }' $BOOT_CONFIG ||
            fail "$BOOT_CONFIG has '# Lookback begins' but no '# Lookback ends'. Put that line back"
        [ $# = 0 ] || printf '%s\n' "# Lookback begins" "[all]" "$@" "# Lookback ends"
    } >$BOOT_CONFIG.new
    if cmp -s $BOOT_CONFIG.new $BOOT_CONFIG; then
        rm $BOOT_CONFIG.new
    else
        sync $BOOT_CONFIG.new
        mv $BOOT_CONFIG.new $BOOT_CONFIG
        reboot_needed=yes
    fi
}

enable_interfaces() {
    local lines=("dtparam=i2c_arm=on" "dtparam=i2c_arm_baudrate=400000" "dtparam=spi=on")
    [ -n "$rtc" ] || rtc=$(sed -n '/^# Lookback begins$/,/^# Lookback ends$/s/^dtoverlay=i2c-rtc,//p' $BOOT_CONFIG)
    [ "${rtc:-none}" = none ] || lines+=("dtoverlay=i2c-rtc,$rtc")
    write_boot_block "${lines[@]}"
    echo i2c-dev >/etc/modules-load.d/lookback.conf
}

make_home() {
    systemd-sysusers "$SOURCE/systemd/lookback.sysusers"
    systemd-tmpfiles --create "$SOURCE/systemd/lookback.tmpfiles"
    [ -e $DATA/settings.toml ] || as_service tee $DATA/settings.toml <"$SOURCE/systemd/settings.toml" >/dev/null
    [ "$owner" = root ] || usermod -aG lookback,video,i2c,spi,gpio "$owner"
}

# Builds and tries a release beside the one in use, which it does not touch.
build() {
    # From a copy, so that root leaves nothing in the owner's folder.
    mkdir "$scratch/source"
    cp -r "$SOURCE"/{setup.cfg,pyproject.toml,README.md,LICENSE,drivers,firmware,store,vision} "$scratch/source"
    cp -r --no-preserve=mode "$SOURCE/systemd" "$release/systemd"
    # picamera2 comes from apt, to match libcamera. All that we need ourselves comes as wheels, even if apt
    # has it: Bookworm's simplejpeg is built for numpy 1, and under numpy 2 it would break picamera2.
    /usr/bin/python3 -m venv --system-site-packages "$release"
    TMPDIR=$scratch "$release/bin/pip" install --ignore-installed --prefer-binary --no-cache-dir \
        --no-warn-conflicts "$scratch/source"
    as_service "$release/bin/python" -c "import picamera2, smbus2, spidev, firmware.daemon.running"
    as_service "$release/bin/lookback" settings show >/dev/null
    install -d -o lookback "$scratch/hub"
    as_service HF_HOME="$scratch/hub" "$release/bin/lookback" model
}

activate() {
    local name version
    for name in "${!PLACES[@]}"; do
        install -D -m 644 "$1/systemd/$name" "${PLACES[$name]}"
    done
    chmod 755 "${PLACES[lookback.sh]}"
    version=$(dpkg-query --show --showformat '${Version}' systemd)
    if dpkg --compare-versions "$version" ge 254; then
        install -D -m 644 "$1/systemd/backoff.conf" $BACKOFF
    fi
    sync --file-system "$1"
    ln -sfn "$1" $PROGRAM/next
    mv -T $PROGRAM/next $PROGRAM/current
    if booted; then systemctl daemon-reload; fi
}

# On any exit before the new release is accepted, the old one is put back as it was.
finish() {
    rm -rf "$scratch"
    [ -z "$accepted" ] || return 0
    if [ -n "$previous" ] && [ "$(readlink -e $PROGRAM/current)" != "$previous" ]; then
        activate "$previous"
        [ -z "$was_running" ] || systemctl restart --no-block lookback
    fi
    [ -n "$previous" ] || rm -f "${PLACES[@]}" $BACKOFF $PROGRAM/current
    rm -rf "$release"
    echo "Error: Lookback was not installed.${previous:+ The version that you had is still in place.}" >&2
}

install_lookback() {
    [ "$(getconf LONG_BIT)" = 64 ] || fail "Lookback needs the 64-bit Raspberry Pi OS"
    [ -f $BOOT_CONFIG ] || fail "$BOOT_CONFIG is missing. Lookback needs Raspberry Pi OS Bookworm or later"
    id "$owner" >/dev/null 2>&1 || fail "there is no user '$owner'"
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${PACKAGES[@]}"
    make_home

    previous=$(readlink -e $PROGRAM/current || true) accepted="" was_running="" reboot_needed=""
    mkdir -p $PROGRAM
    release=$(mktemp -d $PROGRAM/release-XXXXXX)
    scratch=$(mktemp -d /var/tmp/lookback-XXXXXX) # /tmp can be in memory, of which a Zero has little
    trap finish EXIT
    chmod 755 "$release" "$scratch"
    build
    enable_interfaces

    if booted && systemctl is-active --quiet lookback; then was_running=yes; fi
    activate "$release"
    systemctl enable lookback
    if [ -n "$was_running" ]; then
        systemctl restart lookback # waits until the camera is open
    elif booted && [ -z "$previous" ]; then # an owner who stopped it had a reason
        systemctl restart --no-block lookback
    fi
    accepted=yes
    find $PROGRAM -maxdepth 1 -name 'release-*' ! -path "$release" -exec rm -rf {} +
    echo "Lookback is installed.${reboot_needed:+ Restart to turn on I2C, SPI and any clock module: sudo reboot}"
}

uninstall_lookback() {
    if [ -e "${PLACES[lookback.service]}" ]; then
        if booted; then systemctl stop lookback; fi
        systemctl disable lookback
    fi
    rm -rf "${PLACES[@]}" $BACKOFF /etc/modules-load.d/lookback.conf $PROGRAM /var/cache/lookback
    [ ! -f $BOOT_CONFIG ] || write_boot_block
    rmdir /media/lookback/* /media/lookback 2>/dev/null || true # never what is on a stick
    if booted; then systemctl daemon-reload; fi
    echo "Lookback is removed. Your data is still in $DATA, and the user lookback still owns it."
}

owner=${SUDO_USER:-root} rtc="" action=install_lookback
while [ $# != 0 ]; do
    case $1 in
    --rtc)
        rtc=${2:-} && rtc=${rtc,,}
        [[ $rtc =~ ^(ds1307|ds3231|pcf8523|pcf8563|rv3028|none)$ ]] ||
            fail "--rtc takes ds1307, ds3231, pcf8523, pcf8563, rv3028 or none"
        shift
        ;;
    --user) owner=${2:?--user takes a name} && shift ;;
    --uninstall) action=uninstall_lookback ;;
    -h | --help) echo "$USAGE" && exit ;;
    *) fail "unknown option $1"$'\n'"$USAGE" ;;
    esac
    shift
done
[ "$(id -u)" = 0 ] || fail "run this with sudo"
exec 9>/run/lookback-install.lock
flock --nonblock 9 || fail "another install is under way"
$action
