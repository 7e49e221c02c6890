#!/bin/sh
# The `lookback` command on a device: it works on the service's store, model and settings.
export LOOKBACK_HOME="${LOOKBACK_HOME:-/var/lib/lookback}"
if [ "$LOOKBACK_HOME" = /var/lib/lookback ] && [ ! -w "$LOOKBACK_HOME" ]; then
    echo "Error: $LOOKBACK_HOME is only for the group lookback. If you have just installed, log in again." >&2
    echo "To join the group: sudo usermod -aG lookback,video,i2c,spi,gpio $(id -un)" >&2
    exit 1
fi
exec /opt/lookback/current/bin/lookback "$@"
