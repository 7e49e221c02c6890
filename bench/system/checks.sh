# shellcheck shell=bash
# Sourced by the checks that run inside a root. The first that fails ends the run.

# check CLAIM COMMAND...
check() {
    "${@:2}" >/var/log/check.log 2>&1 || {
        tail -n 30 /var/log/check.log
        echo "FAILED: $1"
        exit 1
    }
    echo "ok: $1"
}

# refused MESSAGE COMMAND...: it must fail, and for that reason.
refused() {
    local output
    output=$("${@:2}" 2>&1) && return 1
    echo "$output"
    [[ $output == *"$1"* ]]
}

# With the strictest umask, which the store's ACL has to overrule.
as() { (umask 077 && cd / && runuser -u "$1" -- "${@:2}"); }
