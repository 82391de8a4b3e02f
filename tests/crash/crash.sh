# shellcheck shell=bash
# For the tests of --catch-crashes.

ulimit -S -c 0

build_crasher() {
    need cc
    cc -D_GNU_SOURCE -O0 -g -pthread -o crasher "$HERE/crasher.c"
}

# catch STATUS COMMAND [ARG]...: runs it with --catch-crashes; fills report.json, out and err.
catch() {
    rm -f report.json
    expect_status "$1" "$HANGDOG" run --catch-crashes --report report.json -- "${@:2}" >out 2>err
}

# Puts the frames of the first crash in frames.json.
extract_frames() {
    jq '.findings[0].culprits[0] as $tid
        | .stacks[.processes[].threads[] | select(.tid == $tid).stack].frames' \
        report.json >frames.json
}

# expect_crash SIGNAL CODE FATAL-SIGNAL
expect_crash() {
    expect_valid report.json
    expect_value report.json '[.verdict, .findings[].kind]' '["crashed","crash"]'
    expect_value report.json '.findings[0].crash | "\(.signal) \(.code) \(.fatal_signal)"' "$*"
    expect_match err '^hangdog: crash \(certain\)'
    extract_frames
}

# expect_frame FILTER FUNCTION [SOURCE]: that frame is at the line marked "line: FUNCTION".
expect_frame() {
    local source=${3:-crasher.c} line
    line=$(grep -n "line: $2 " "$HERE/$source" | cut -d: -f1)
    expect_value frames.json "$1"' | "\(.function) \(.file | sub(".*/"; "")):\(.line)"' \
        "$2 $source:$line"
}

expect_no_report() {
    [[ ! -e report.json ]] || fail_showing report.json "there is a report"
    expect_no_match err hangdog
}
