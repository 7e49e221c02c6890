#!/bin/bash
# Runs a command in a Debian root, which is made first if it is absent. As root:
#   in_root.sh FOLDER SUITE ARCHITECTURE COMMAND...
# Needs debootstrap and, for arm64 on another processor, qemu-user-static.
set -euo pipefail

if [ $$ != 1 ]; then
    # Namespaces of its own, so that no mount and no process outlives the command.
    exec unshare --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi
root=$(realpath -m "$1") suite=$2 architecture=$3
shift 3

if [ "$architecture" != "$(dpkg --print-architecture)" ]; then
    # A Zero 2 W's core. On qemu's default one, OpenBLAS picks kernels that give wrong eigenvectors.
    export QEMU_CPU=cortex-a53
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    [ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] ||
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
fi
[ -d "$root/usr" ] ||
    debootstrap --foreign --variant=minbase --include=ca-certificates --arch="$architecture" "$suite" "$root"
[ ! -d "$root/debootstrap" ] || chroot "$root" /debootstrap/debootstrap --second-stage

[ ! -L "$root/proc" ] || rm "$root/proc" # debootstrap leaves a link when it runs in a container
mkdir -p "$root/proc" "$root/dev/shm"
mountpoint -q "$root/proc" || mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev/shm"
chroot "$root" /usr/bin/env PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8 "$@"
