# shellcheck shell=bash
# For the tests of Go's reader.

export GOCACHE=$BUILDDIR/go-cache GOTOOLCHAIN=local GOFLAGS=-buildvcs=false

# has_parked_goroutines PID COUNT
has_parked_goroutines() {
    "$HANGDOG" stacks --format json "$1" >report.json || return
    jq -e --argjson count "$2" '.processes[0] | (.tasks | length) == $count
        and all(.tasks[]; .wait or .thread) and all(.threads[]; .wait)' report.json >/dev/null
}

# start_parked COUNT BUILD-ARGUMENT...: sets `job`, and leaves its stacks in report.json.
start_parked() {
    go build -o parked "${@:2}"
    GOTRACEBACK=system ./parked 2>dump &
    job=$!
    await has_parked_goroutines "$job" "$1"
}

# expect_true_goroutines COUNT BUILD-ARGUMENT...: the tasks are as in the runtime's own dump.
expect_true_goroutines() {
    start_parked "$@"
    kill -QUIT "$job"
    expect_status 2 wait "$job"
    expect_valid report.json
    expect_json report.json '.warnings == []'

    # The dump leaves out the arguments of generics, and has a system call at its entry.
    jq -r --rawfile dump dump '
        def plain: sub("\\[.*\\]"; "");
        ([$dump | split("\n\n")[] | sub("\ncreated by (.|\n)*"; "")
          | capture("goroutine (?<id>\\d+) [^\\[]*\\[(?<state>[^\\],]*).*(?<calls>(.|\n)*)")
          | {key: "goroutine \(.id)", value: {state, frames: [.calls
              | scan("\n(.*)\\([^(]*\\)\n\t(\\S*)") | "\(.[0] | plain) \(.[1])"]}}]
         | from_entries) as $want
        | .stacks as $stacks | .processes[0].tasks[] | $want[.name] as $want
        | [$stacks[.stack].frames[] | "\(.function // "" | plain) \(.file):\(.line)"] as $got
        | select((.wait.call // "syscall") != $want.state or ($want.frames | length) < 3
                 or if .thread then $got[1 - ($want.frames | length):] != $want.frames[1:]
                    else $got != $want.frames end)
        | {name, wait, $got, $want}' report.json >differences
    expect_empty differences

    expect_json report.json '[.stacks[].frames[]] | all(.guessed | not)
        and any(.function == "main.inlined" and .inlined)
        and all(.kind != "managed" or .in_runtime or (.file | test("parked")))
        and any(.function == "runtime.sysmon" and .line > 0)'
}

# Every way of building that changes what there is to read.
expect_true_goroutines_however_built() {
    CGO_ENABLED=0 expect_true_goroutines 12 "$HERE/parked.go"
    CGO_ENABLED=0 expect_true_goroutines 12 -buildmode=pie -ldflags='-s -w' "$HERE/parked.go"
    CGO_ENABLED=1 CC=gcc expect_true_goroutines 13 -ldflags=-w "$HERE"/parked{,-in-c}.go
    expect_json report.json 'any(.stacks[]; [.frames[].function] | index("wait_in_c") and index("runtime.goexit"))'
}
