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
