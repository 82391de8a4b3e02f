# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of privilege share.
. "$(dirname "${BASH_SOURCE[0]}")/../cli/cli.sh"

# start_users_stuck HOW: like start_stuck, but the watched process is the ordinary user's.
start_users_stuck() {
    rm -f ready
    exec_as_user "$STUCK" "$1" >ready &
    watched=$!
    await test -s ready
}

# capabilities_of PID: the permitted set, by name.
capabilities_of() {
    capsh --decode="$(awk '/^CapPrm/ { print $2 }' "/proc/$1/status")" | cut -d= -f2
}

# has_capabilities PID NAMES
has_capabilities() {
    [[ $(capabilities_of "$1") == "$2" ]]
}

# need_capabilities: root, with all that hangdog can use.
need_capabilities() {
    PATH=$PATH:/usr/sbin:/sbin
    need_root
    need capsh
    need_ptrace
    [[ $(capabilities_of $$) == *sys_ptrace*perfmon*checkpoint_restore* ]] ||
        skip "needs all of root's capabilities"
}
