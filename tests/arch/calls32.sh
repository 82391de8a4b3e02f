# shellcheck shell=bash
# What must hold for calls32.c, however it was built. Each function takes the program.

NOTE='runs 32-bit code'
# shellcheck disable=SC2034 # used by the tests
CALLS32_FLAGS=(-O1 -static -nostdlib -ffreestanding -fno-pie -fno-stack-protector)

# start_calls32 PROGRAM CHOICE STATES: starts it as $calls32.
start_calls32() {
    rm -f out
    printf %s "$2" >choice
    "$1" <choice >out &
    calls32=$!
    await grep -qs ready out
    await in_state "$calls32" "$3"
}

expect_note() {
    expect_json report.json ".warnings | any(startswith(\"process $calls32 $NOTE\"))"
    expect_json report.json "(.findings | length) == 0
        and (.processes[] | select(.pid == $calls32).threads[0]
             | .no_stack == \"foreign\" and (has(\"stack\") or (.wait | has(\"call\")) | not))"
}

# Its calls are neither named nor judged, and it is not stopped even where that is allowed.
expect_calls_unread() {
    local choice before
    for choice in a s; do
        start_calls32 "$1" "$choice" S
        before=$(grep ctxt_switches "/proc/$calls32/status")
        expect_status 1 "$HANGDOG" stacks --stop=always "$calls32" >text 2>&1
        expect_match text "no stack: it $NOTE"
        expect_match text "process $calls32 $NOTE"

        expect_status 3 "$HANGDOG" check --interval 0.1 --patience 1 --format json "$calls32" \
            >report.json 2>err
        expect_note
        expect_value report.json '[.verdict, .processes[0].threads[0].state]' '["unknown","parked"]'
        expect_equal "$(grep ctxt_switches "/proc/$calls32/status")" "$before"
        kill "$calls32"
    done

    # Nor is the shell that waits for it taken for hung.
    printf n >choice
    "$HANGDOG" run --interval 0.1 --patience 1 --kill=possible -- sh -c '"$0"; exit' "$1" \
        <choice >out 2>err
    expect_no_match err 'possible|likely|certain'
}

expect_states_from_counters() {
    start_calls32 "$1" c R
    "$HANGDOG" check --interval 0.1 --stop=always --format json "$calls32" >report.json 2>err
    expect_note
    expect_value report.json '[.verdict, .processes[0].threads[0].state]' '["working","active"]'

    kill -STOP "$calls32"
    await in_state "$calls32" T
    expect_status 1 "$HANGDOG" stacks --stop=always --format json "$calls32" >report.json
    expect_note
    expect_value report.json '.processes[0].threads[0].state' stopped
    kill -KILL "$calls32"

    # This sleep looks like one on a dead file server.
    start_calls32 "$1" v D
    expect_status 1 "$HANGDOG" stacks --format json "$calls32" >report.json
    expect_note
    expect_value report.json '.processes[0].threads[0].wait.kind' other
    kill -KILL "$calls32"
}

# Were it traced, an ignored signal would make its epoll_wait fail.
expect_left_untraced() {
    local parent
    rm -f in out pid report.json
    mkfifo in
    "$HANGDOG" run --catch-crashes -- sh -c 'echo $$ >pid; exec "$0" <>in' "$1" >out &
    parent=$!
    printf e >in
    await grep -qs ready out
    await in_state "$(<pid)" S
    expect_match "/proc/$(<pid)/status" '^TracerPid:.0$'
    kill -WINCH "$(<pid)"
    echo >in
    wait "$parent"

    ulimit -S -c 0
    printf x >choice
    expect_status 139 "$HANGDOG" run --catch-crashes --report report.json -- "$1" <choice >out
    expect_status 1 test -e report.json
}
