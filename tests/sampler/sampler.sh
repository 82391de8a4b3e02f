# shellcheck shell=bash
# What the sampler's tests share. They build their own programs, as the compiler's flags matter.

# build NAME COMPILER [FLAG]...: makes ./NAME from NAME.c.
build() {
    "${@:2}" -D_GNU_SOURCE -pthread -o "$1" "$HERE/$1.c"
}

# start COMMAND [ARG]...: starts it as $watched, and waits until it is ready.
start() {
    rm -f out
    "$@" >out &
    watched=$!
    await grep -qs ready out
}

# all_in_state LETTERS: is every thread of the watched process in one of these states?
all_in_state() {
    ! grep -qs "^State:.[^$1]" "/proc/$watched/task"/*/status
}

# How often each of the watched process's threads has left the CPU. A stop adds to it.
switches() {
    grep -H ctxt_switches "/proc/$watched/task"/*/status
}

# Needs private_pids.
hide_debug_files() {
    [[ ! -d /usr/lib/debug ]] || mount -t tmpfs none /usr/lib/debug
}

# take_stacks [OPTION]...: samples the watched process into report.json. Partial stacks will do.
take_stacks() {
    "$HANGDOG" stacks --format json "$@" "$watched" >report.json || (($? == 1))
}

# expect_waits SED-SCRIPT [UNCHECKED]: waits.c waits as in waits.txt, after these edits.
# A line is a thread's name, its kind of wait, whether that is timed, and its holders' names.
expect_waits() {
    await all_in_state S
    take_stacks --tree --no-lines
    expect_valid report.json
    jq -r '[.processes[].threads[] | select(.name != "unshare")]
        | (map({key: "\(.tid)", value: .name}) | from_entries) as $names
        | .[] | [.name, .wait.kind, if .wait.timed then "timed" else "untimed" end,
            (.wait.holders[]? | $names["\(.)"] // .)] | join(" ")' report.json |
        grep -Ev "^(${2:-}) " | sort >got
    sed -E "$1" "$SRCDIR/tests/sampler/waits.txt" | grep -Ev "^(${2:-}) " | sort | diff - got >difference ||
        fail_showing difference "the waits differ"
}

# expect_thread NAME FILTER: true of that thread in report.json, whose .stack is filled in.
expect_thread() {
    expect_json report.json ".stacks as \$stacks | .processes[].threads[] | select(.name == \"$1\")
        | .stack |= (if . then \$stacks[.] else null end) | $2"
}

# expect_calls NAME FUNCTION...: its stack is complete, and has these among its frames, in order.
expect_calls() {
    local functions
    functions=$(printf '%s\n' "${@:2}" | jq -Rn '[inputs]')
    expect_thread "$1" ".stack.complete
        and [.stack.frames[].function | select(IN(${functions}[]))] == $functions"
}

# expect_sampled THREAD ACTIVITY WAIT: the profile in report.json has it so, with a complete stack.
expect_sampled() {
    expect_json report.json ".stacks as \$stacks | any(.profile.threads[] | select(.name == \"$1\").samples[];
        .activity == \"$2\" and .wait == \"$3\" and \$stacks[.stack].complete)"
}

# has_slept PID COUNT: has it gone to sleep so often?
has_slept() {
    (($(awk '/^voluntary_ctxt/ { print $2 }' "/proc/$1/status") >= $2))
}
