# shellcheck shell=bash
# What the throw-away clusters share. A rig defines start and show_logs, then calls in_cluster.

die() {
    echo "${0##*/}: $*" >&2
    exit 125
}

# Retry a command for up to 30 seconds.
await() {
    local end=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < end)) || return
        sleep 0.1
    done
}

# Put an empty folder over each of these, in this mount namespace only.
cover() {
    local dir
    for dir; do mount -t tmpfs -o mode=755 tmpfs "$dir"; done
}

# Replace a file, in this mount namespace only, with standard input.
shadow() {
    cat >"/run/${1##*/}"
    mount --bind "/run/${1##*/}" "$1"
}

# add_user NAME ID
add_user() {
    echo "$1:x:$2:$2::/run/home/$1:/bin/bash" >>/run/passwd
    echo "$1:x:$2:" >>/run/group
    install -d -o "$1" -g "$1" "/run/home/$1"
}

make_node() {
    cover /run
    ip link set lo up
    hostname node1
    if [[ -n ${NODE1_ADDRESS:-} ]]; then # on a bridge, for nodes with networks of their own
        ip link add eth0 up type bridge
        ip address add "$NODE1_ADDRESS/24" dev eth0
    fi
    printf '127.0.0.1 localhost\n%s node1\n' "${NODE1_ADDRESS:-127.0.0.2}" | shadow /etc/hosts
    grep -Ev '^(alice|bob):' /etc/passwd | shadow /etc/passwd
    grep -Ev '^(alice|bob):' /etc/group | shadow /etc/group
    add_user alice 61001
    add_user bob 61002
}

# in_cluster COMMAND [ARG]...: starts the rig again as PID 1 of new namespaces, and there runs it.
in_cluster() {
    (($# > 0)) || die "usage: ${0##*/} COMMAND [ARG]..."
    ((EUID == 0)) || die "must be run as root"
    if [[ $$ -ne 1 || $1 != --inside ]]; then
        # Not exec: unshare ignores SIGTERM, so it is made to die with this shell.
        setpriv --pdeathsig KILL unshare --pid --mount --net --ipc --uts \
            --mount-proc --kill-child bash "$0" --inside "$@"
        exit
    fi
    shift

    # Not `if ! log=$(...)`, under which set -e would not stop at the first failure.
    local log status
    PATH=$PATH:/usr/sbin:/sbin
    set +e
    log=$(
        set -e
        umask 022
        exec </dev/null 2>&1
        make_node
        start
    )
    status=$?
    if ((status != 0)); then
        tail <<<"$log" >&2
        show_logs >&2
        die "start-up failed"
    fi
    "$@" # not exec: this shell is PID 1 and has to reap orphans
    exit
}
