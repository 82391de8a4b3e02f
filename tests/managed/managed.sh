# shellcheck shell=bash
# For the tests of managed frames.

# Private PID and mount namespaces, with a /tmp that has only the test's own folders.
private_tmp() {
    need_root
    private_pids
    local dir root=$SCRATCH/.tmp
    mkdir -m 1777 "$root"
    for dir in "$SRCDIR" "$BUILDDIR" "$SCRATCH"; do
        [[ $dir != /tmp/* ]] || mount --bind -o X-mount.mkdir "$dir" "$root/${dir#/tmp/}"
    done
    mount --rbind "$root" /tmp
}

# catch REPORT [OPTION]... -- COMMAND...: runs a job that hangs, until hangdog ends it.
catch() {
    expect_status 124 "$HANGDOG" run --interval 0.2s --patience 1s --kill=possible --report "$@"
    expect_valid "$1"
}

# managed_names REPORT: the functions of all its managed frames.
managed_names() {
    jq -r '.. | objects | select(.kind == "managed") | .function // empty' "$1"
}

# expect_damage_survived PID [ROUNDS]: reads a parked process again and again, each time with other
# words of its memory changed (see damaged.c). No worker may crash or stall. Every tenth round is
# judged too. DAMAGE_ROUNDS sets the length of a longer run.
expect_damage_survived() {
    local damaged=${HANGDOG%/*}/tests/managed/hangdog-damaged seed status command
    for ((seed = 1; seed <= ${DAMAGE_ROUNDS:-${2:-40}}; seed++)); do
        command=(stacks --locals)
        ((seed % 10)) || command=(check --locals --interval 0.05s --patience 0.1s)
        status=0
        DAMAGE_SEED=$seed "$damaged" "${command[@]}" --no-lines --format json "$1" \
            >"damaged-$seed.json" || status=$?
        ((status <= 3)) || fail "status $status with DAMAGE_SEED=$seed"
    done
    jq -r 'select(any(.warnings[]; test("the worker that"))) | "\(input_filename): \(.warnings)"' \
        damaged-*.json >failed-workers
    expect_empty failed-workers
    expect_valid damaged-*.json
    rm damaged-*.json
}

# all_asleep PID
all_asleep() {
    ! grep -qv '^[^)]*) S' "/proc/$1"/task/*/stat
}

# expect_true_tracebacks PYTHON [OPTION]...: `stacks` agrees with the interpreter on every thread.
expect_true_tracebacks() {
    rm -f want.json
    "$1" "$HERE/parked.py" &
    local job=$!
    await test -e want.json
    await has_only_parked_threads "$job"
    "$HANGDOG" stacks --format json "${@:2}" "$job" >report.json
    kill "$job"

    jq -S . want.json >want
    jq -S '[.processes[].threads[] | {key: "\(.tid)", value: [$stacks[.stack].frames[]
        | select(.kind == "managed") | [.function, .file, .line]]}] | from_entries' \
        --argjson stacks "$(jq -c '[.stacks[] | .frames |= map(select(.kind == "managed"))]' report.json)" \
        report.json >got
    diff want got || fail "$1: the frames are not the interpreter's"

    # Calls that are made from C have native frames between them, and each runs in an evaluator.
    expect_json report.json '[.stacks[].frames | map(select(.inlined | not)
        | if .kind == "managed" then .function elif .function == "_PyEval_EvalFrameDefault"
          then "EVAL" else "C" end) | join(" ") | select(test("through_c"))]
        | length == 1 and (.[0] | test("C park (EVAL|C) (C )+\\S*<lambda> (EVAL|C) (C )+through_c"))'
    expect_json report.json '.warnings == [] and .processes[0].phase == null'
}

has_only_parked_threads() {
    local tasks=("/proc/$1"/task/*)
    ((${#tasks[@]} == $(jq length want.json))) && all_asleep "$1"
}

# expect_true_python_waits PYTHON: names, owners and tasks are those that waiting.py has set up.
expect_true_python_waits() {
    rm -f want.json
    "$1" "$HERE/waiting.py" &
    local job=$!
    await test -e want.json
    await has_python_waits "$job"
    kill "$job"

    expect_json report.json '.warnings == [] and $want[0].threads ==
        ([.processes[0].threads[] | {"\(.tid)": [.runtime_name, .daemon // false]}] | add)' \
        --slurpfile want want.json
    expect_json report.json '.processes[0].threads | INDEX(.runtime_name) | .["owner é"].tid as $owner
        | map_values(.wait) | all(.with, .acquire, .timed, .join; .holders == [$owner])
        and .with.object == "RLock \u0027ledger\u0027" and (.acquire.object | test("^RLock 0x"))
        and .timed.timed and .join.kind == "join" and .plain.holders == []'

    # Python cannot follow an `async for`, so hangdog may have more of the inner frames.
    expect_json report.json '.stacks as $stacks | .processes[0].tasks | INDEX(.name)
        | map_values([$stacks[.stack].frames[] | [.file, .line]]) as $got
        | keys == ($want[0].tasks | keys) and ($got["task consumer"] | length == 3)
        and all($want[0].tasks | to_entries[]; .value == $got[.key][-(.value | length):])
        and map_values(.wait.kind) == {"task Task-1": "join", "task supervisor": "join",
            "task follower": "join", "task consumer": "cond", "task sleeper": "sleep"}
        and map(select(.main).name) == ["task Task-1"]' --slurpfile want want.json
}

has_python_waits() {
    "$HANGDOG" stacks --no-lines --format json "$1" >report.json &&
        jq -e '[.processes[0].threads[].wait.kind] | sort ==
            ["join", "mutex", "mutex", "mutex", "poll", "semaphore", "semaphore", "sleep"]' \
            report.json >/dev/null
}

# expect_true_python_handlers PYTHON: a deadlock is certain unless a child could interrupt it.
expect_true_python_handlers() {
    cat >interrupted.py <<'END'
import signal, subprocess, sys, threading
def plain(): thread.join()
def handler(): signal.signal(signal.SIGINT, lambda *_: sys.exit()); plain()
def catch():
    try: plain()
    except KeyboardInterrupt: pass
def bare():
    try: plain()
    except: pass
def other():
    try: plain()
    except OSError: pass
subprocess.Popen(["perl", "-e", "sleep 1 while 1"])
thread = threading.Thread(target=threading.main_thread().join)
thread.start()
globals()[sys.argv[1]]()
END
    local case
    for case in plain:certain handler:possible catch:possible bare:possible other:certain; do
        catch report.json --no-lines -- "$1" interrupted.py "${case%:*}"
        expect_json report.json '.findings[0] | .kind == "lock_cycle" and .confidence == $want' \
            --arg want "${case#*:}"
    done
}

# expect_true_locals PYTHON: --locals agrees with repr(). It leaves $job, report.json and got.json.
expect_true_locals() {
    rm -f want.json
    "$1" "$HERE/locals.py" &
    job=$!
    await test -e want.json
    await all_asleep "$job"
    "$HANGDOG" stacks --locals --no-lines --format json "$job" >report.json
    expect_valid report.json
    expect_no_match report.json hunter2
    expect_value report.json '[.stacks[].frames[].locals // empty][1:][]' "sample='NA002'"
    jq -S '[.stacks[].frames[].locals // empty][0] | split("\n")
        | map(capture("(?<key>[^=]*)=(?<value>.*)")) | from_entries' report.json >got.json
    diff <(jq -S . want.json) <(jq 'del(.want)' got.json) || fail "$1: the values are not Python's"
}
