# shellcheck shell=bash
# Sourced by the installer's checks: makes a Debian root enough like a fresh Raspberry Pi OS Lite.
# Set `root`, `suite` and `architecture` first. The commit that is checked out is what gets installed.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

inside() { "$here/in_root.sh" "${root:?}" "${suite:?}" "${architecture:?}" "$@"; }

# Debian lacks two of Raspberry Pi's packages, so each gets a stand-in: NAME MODULE SOURCE.
stand_in() {
    local package=$root/root/$1
    mkdir -p "$package/DEBIAN" "$package/usr/lib/python3/dist-packages"
    printf '%s\n' "Package: $1" "Version: 0" "Architecture: all" "Maintainer: Lookback" \
        "Description: stand-in" >"$package/DEBIAN/control"
    echo "$3" >"$package/usr/lib/python3/dist-packages/$2.py"
    dpkg-deb --build "$package" >/dev/null
    inside dpkg --install "/root/$1.deb"
}

make_pi_like() {
    local user
    inside apt-get update
    inside DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends systemd "$@"
    for user in owner stranger; do inside id $user || inside useradd --create-home $user; done
    stand_in python3-picamera2 picamera2 "import numpy, simplejpeg"
    stand_in python3-rpi-lgpio RPi ""
    mkdir -p "$root/boot/firmware"
    printf 'camera_auto_detect=1\n[cm5]\ndtoverlay=dwc2\n' >"$root/boot/firmware/config.txt"
    rm -rf "$root/usr/src/lookback"
    git clone --quiet --no-hardlinks "$here/../.." "$root/usr/src/lookback"
}
