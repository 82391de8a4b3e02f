# shellcheck shell=bash
# For the tests that need many reports.

SAMPLE=$SRCDIR/tests/report/format-1.json

# array: ten tasks of job 42 with the sample's bug, an hour apart, and bob's job 43 with another.
array() {
    jq -c '(range(1; 11) as $task | .host = "node\($task % 4 + 8 | tostring | "0" * (2 - length) + .)"
            | .job += {scheduler: "gridengine", id: "42", task: ($task | tostring), user: "alice"}
            | .time = ("2026-12-25T00:00:00Z" | fromdate + 3600 * $task | todate)),
        (.host = "gpu1" | .job += {scheduler: "gridengine", id: "43", user: "bob"}
            | .time = "2026-12-26T12:00:00Z"
            | .findings[0] += {kind: "all_blocked", fingerprint: "0123456789abcdef"})' "$SAMPLE"
}

# mixed: the same, but bob's job is only suspect, two tasks have recovered, and one was requeued.
mixed() {
    array | jq -c '.job.name = "align"
        | if .job.id == "43" then .verdict = "suspect" | .findings[0].confidence = "possible"
        elif .job.task == "1" or .job.task == "2" then .recovered = {time: "2026-12-25T03:30:00Z", how: "moved_on"}
        elif .job.task == "3" then .action = "requeued" else . end'
}

# profile LINES THREADS: a report with a profile of 1,000 rounds in 10 s. Two threads are the same
# in each, and THREADS more share out LINES lines.
profile() {
    jq -c --argjson lines "$1" --argjson threads "$2" '
        def frame($name; $file; $line): {function: $name, file: $file, line: $line, kind: "managed"};
        def stack: {complete: true, frames: (. + [frame("main"; "/home/me/job.py"; 30)])};
        def thread($tid): {pid: 7, tid: $tid, process: "python3", name: "thread-\($tid)"};
        .findings = [] | .processes = [] | .verdict = "unknown" | .warnings = []
        | .stacks = [([frame("loads"; "/usr/lib/python3.11/json/__init__.py"; 346), frame("load"; "/home/me/job.py"; 12)] | stack),
            ([frame("pace"; "/home/me/job.py"; 20)] | stack),
            {complete: true, frames: [frame("_worker"; "/usr/lib/python3.11/concurrent/futures/thread.py"; 81)]},
            (range($lines) as $line | [frame("leaf_\($line)_"; "/home/me/job.py"; 100 + $line),
                (range(20) | frame("step_\($line % (40 - 2 * .))"; "/home/me/job.py"; 50 + .))] | stack)]
        | .profile = {rounds: 1000, interval_ns: 1e7, length_ns: 1e10, threads: [
            thread(7) + {samples: [{activity: "runs", stack: 0, count: 500}, {activity: "queued", stack: 0, count: 100},
                    {activity: "waits", wait: "sleep", stack: 1, count: 300}, {activity: "unread", no_stack: "moved", count: 100}],
                timeline: [{begin_ns: 0, end_ns: 7e9, activity: "runs"}, {begin_ns: 7e9, end_ns: 1e10, activity: "waits", wait: "sleep"}]},
            thread(8) + {samples: [{activity: "waits", wait: "cond", stack: 2, count: 1000}]},
            (range($threads) as $i | thread(100 + $i) + {
                samples: [(range($i; $lines; $threads) | {activity: "runs", stack: (3 + .), count: 6}),
                    {activity: "waits", wait: "cond", stack: 2, count: 100}],
                timeline: [range(50) | {begin_ns: (. * 2e8), end_ns: (. * 2e8 + 1e8), activity: "runs"}]})]}' "$SAMPLE"
}

# browse PAGE SCRIPT: runs the script at the page's end, and prints what it returns.
browse() {
    local root=()
    ((EUID != 0)) || root=(--no-sandbox)
    { cat "$1" && echo "<script>document.title = 'RESULT ' + (() => { $2 })()</script>"; } >probe.html
    unshare --net chromium --headless --disable-gpu --no-first-run --disable-background-networking \
        --user-data-dir="$SCRATCH/profile" "${root[@]}" --dump-dom probe.html 2>/dev/null |
        sed -n 's/.*<title>RESULT \(.*\)<\/title>.*/\1/p'
}
