# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of the commands share, on top of tests/lib.sh.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

STUCK=$BUILDDIR/tests/cli/stuck
PRINT_SIGNALS=$BUILDDIR/tests/cli/print-signals
QUICK=(--interval 0.1 --patience 1)

# start_stuck HOW [NAME]: starts tests/cli/stuck, whose pid is then in $watched.
start_stuck() {
    rm -f ready
    "$STUCK" "$@" >ready &
    watched=$!
    await test -s ready
}

# child_of PID
child_of() {
    pgrep --oldest --parent "$1"
}

# find_chain PARENT: sets $watcher, $reaper and $job, for a job that is known to have started.
find_chain() {
    watcher=$(child_of "$1")
    reaper=$(child_of "$watcher")
    job=$(child_of "$reaper")
}

# has_lines FILE N: at least so many.
has_lines() {
    [[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# await_looks RECORD N: waits for so many more looks.
await_looks() {
    await has_lines "$1" $(($(wc -l <"$1") + $2))
}

# expect_count FILE REGEX N: just so many lines match.
expect_count() {
    local got
    got=$(grep -Ec -- "$2" "$1" || true)
    ((got == $3)) || fail_showing "$1" "$got lines of $1 match /$2/, not $3"
}

# expect_alive PID...: each is neither dead nor stopped.
expect_alive() {
    local pid
    for pid; do
        in_state "$pid" RSD || fail "process $pid is dead or stopped"
    done
}

# expect_ended PID...
expect_ended() {
    local pid
    for pid; do
        has_ended "$pid" || fail "process $pid is still there"
    done
}

# how_it_ends COMMAND [ARG]...: prints its exit status, or its signal as a negative number.
how_it_ends() {
    python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "$@"
}
