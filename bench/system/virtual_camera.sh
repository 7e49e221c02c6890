#!/bin/bash
# The real picamera2 and the real daemon on libcamera's virtual camera, in a Debian Trixie root. As root:
#   virtual_camera.sh FOLDER
# The root is made if it is absent. The first run needs the network.
set -euo pipefail

if [ "${1:?give a folder for the Debian root}" != --inside ]; then
    project=$(realpath "$(dirname "$0")/../..")
    # shellcheck disable=SC2016
    tar -C "$project" -c --exclude=__pycache__ README.md LICENSE setup.cfg pyproject.toml \
        drivers firmware store vision bench/system tests/drivers/pi/test_camera_contract.py |
        "$project/bench/system/in_root.sh" "$1" trixie "$(dpkg --print-architecture)" sh -c \
            'rm -rf "$0" && mkdir "$0" && cd "$0" && tar x && bench/system/virtual_camera.sh --inside' /opt/lookback
    exit
fi

export PATH=/opt/venv/bin:$PATH DEBIAN_FRONTEND=noninteractive LIBCAMERA_LOG_LEVELS='*:FATAL' # it would log each frame's want of DMA
if [ ! -e /opt/venv/ready ]; then
    # Trixie's own libcamera is older than today's picamera2 allows.
    sed 's/ trixie / trixie-backports /' /etc/apt/sources.list >/etc/apt/sources.list.d/backports.list
    apt-get update -qq
    apt-get install -qq --no-install-recommends python3-venv python3-prctl python3-dev gcc libc6-dev
    apt-get install -qq --no-install-recommends -t trixie-backports python3-libcamera
    python3 -m venv --system-site-packages /opt/venv
    pip install -q --no-compile picamera2 pytest
    touch /opt/venv/ready
fi
pip install -q --no-compile -e .
lookback model

exec python bench/system/virtual_camera.py
