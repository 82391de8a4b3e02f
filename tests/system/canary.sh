# shellcheck shell=bash
# For the tests that watch tests/yardsticks/canary.

CANARY=$BUILDDIR/tests/yardsticks/canary
CANARY_SECONDS=5

# A loaded machine fits few looks into one run of the canary, so a test repeats it as needed.
# shellcheck disable=SC2034 # read by await
AWAIT_LIMIT=50

# expect_undisturbed [busy]: judges the canary's output, which is in the file `out`.
expect_undisturbed() {
    expect_match out '^disturbed: 0 of [1-9]'
    expect_match out '^epoll_wait +ok'
    (($# == 0)) || expect_equal "$(grep -c '^busy_.* ok' out)" 3
}

# run_canary '[busy]' [OPTION]...: runs it under `hangdog run` with these options.
run_canary() {
    local mode=$1 status=0
    shift
    "$HANGDOG" run --interval 0.05 "$@" -- "$CANARY" "$CANARY_SECONDS" ${mode:+"$mode"} >out ||
        status=$?
    expect_undisturbed ${mode:+"$mode"}
    expect_equal "$status" 0
}

# sample_canary '[busy]' COMMAND [ARG]...: starts it, and gives its pid to COMMAND again and again
# for CANARY_SECONDS. Not until it ends: a stop restarts some timeouts, so it might never end.
# What COMMAND prints goes to the file `looks`.
sample_canary() {
    local mode=$1 canary status end
    shift
    rm -f out looks
    "$CANARY" "$CANARY_SECONDS" ${mode:+"$mode"} >out &
    canary=$!
    await grep -qs ready out
    for ((end = SECONDS + CANARY_SECONDS; SECONDS < end; )); do
        status=0
        "$@" "$canary" >>looks || status=$?
        ((status <= 3)) || fail "status $status: $*"
    done
    wait "$canary" || true
}

# has_looked FILE: several of its reports have a stack for the thread in epoll_wait, so the canary
# was not undisturbed merely because nobody looked.
has_looked() {
    jq -es 'map(.processes[].threads[] | select(.name == "epoll_wait" and has("stack")))
        | length >= 2' "$1" >/dev/null
}
