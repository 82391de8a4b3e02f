# shellcheck shell=bash
# For the tests of frames' names and lines.

need_ptrace
need cc

# line_of TAG FILE: the number of the line that is marked /* TAG */.
line_of() {
    grep -n "/\* $1 \*/" "$HERE/$2" | cut -d: -f1
}

# start_job COMMAND...: starts it, and sets $job once it says that it is ready and sleeps.
start_job() {
    rm -f out
    "$@" >out &
    job=$!
    await grep -qs ready out
    await in_state "$job" S
}

# shellcheck disable=SC2120 # most callers need no option
# sample [OPTION]...: the stacks of $job, in stacks.json. A partial result is for the test to judge.
sample() {
    "$HANGDOG" stacks --format json "$@" "$job" >stacks.json || (($? == 1))
    expect_valid stacks.json
}

# expect_frames FILE WANT: the frames that have a name like own_*, as "name:line ...".
expect_frames() {
    expect_value "$1" '[.stacks[].frames[] | select(.function // "" | test("own_"))
        | "\(.function):\(.line // "")\(if .inlined then ":inlined" else "" end)"] | join(" ")' "$2"
}

# What expect_frames must see of nested.c, with debug information and without.
WITH_LINES="own_inner:$(line_of inner nested.c):inlined own_middle:$(line_of middle nested.c)"
WITH_LINES+=" own_outer:$(line_of outer nested.c)"
# shellcheck disable=SC2034 # used by the tests
WITHOUT_LINES="own_middle: own_outer:"
