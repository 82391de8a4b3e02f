# shellcheck shell=bash
# What the tests of finishing share. Each stuck program takes HOW and STATUS.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

unset PYTHONUNBUFFERED
FINISH=(run --kill --finish --interval 0.1 --patience 0.5 --report report.json)

# use_runtime NAME: the array `stuck` is then the command of that runtime's program.
use_runtime() {
    case $1 in
    c) stuck=("$BUILDDIR/tests/finish/stuck") ;;
    python) need python3 && stuck=("${PYTHON:-python3}" "$HERE/stuck.py") ;;
    java) need javac java && javac -d . "$HERE/Stuck.java" && stuck=(java -cp "$PWD" Stuck) ;;
    mono) need mcs mono && mcs -out:stuck.exe "$HERE/stuck.cs" && stuck=(mono "$PWD/stuck.exe") ;;
    esac
}

# expect_finished HOW STATUS [WANT]: it leaves with its own status, and its result is whole.
expect_finished() {
    local want=${3:-$2} got=0
    rm -f report.json out.txt
    "$HANGDOG" "${FINISH[@]}" -- "${stuck[@]}" "$1" "$2" >out 2>err || got=$?
    ((got == want)) || fail_showing err "${stuck[*]} $1 $2 gave $got, not $want"
    expect_match err "^hangdog: finished: .* is made to exit with its own status, $want\$"
    expect_value report.json '[.action, .processes[0].exit_status, .recovered]' \
        "[\"finished\",$want,null]"
    expect_equal "$(<out.txt)" result
}

# expect_refused HOW STATUS REASON [OPTION]...: it is ended as any other hung job is.
expect_refused() {
    local got=0
    "$HANGDOG" "${FINISH[@]}" "${@:4}" -- "${stuck[@]}" "$1" "$2" >out 2>err || got=$?
    ((got == 124)) || fail_showing err "${stuck[*]} $1 $2 gave $got, not 124"
    expect_match err "is not finished: $3"
    expect_value report.json .action signalled
}

expect_buffers_are_seen() {
    expect_refused unflushed 0 "it still holds output for $PWD/out.txt"
    expect_refused printed 0 'it still holds output for standard output'
}
