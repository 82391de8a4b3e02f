# shellcheck shell=bash
#
# The library of the shell tests. A test is an executable tests/AREA/behaviour-name.test,
# listed in its folder's Makemodule.am:
#
#   #!/bin/bash
#   # A deadlocked job is ended, and its report names the cycle.
#   . "$(dirname "$0")/../lib.sh"
#
#   expect_status 124 "$HANGDOG" run --kill --report report.json -- "$BUILDDIR/tests/cli/abba"
#   expect_valid report.json
#   expect_value report.json '.findings[0].kind' lock_cycle
#
# It passes by reaching its end. It runs under `set -eu`, so any command that fails unchecked
# fails the test; `! command` is exempt from that, so write `expect_status 1 command`.
#
# It starts in an empty folder, in a process group of its own, with no standard input. When it
# ends, all its processes are killed, daemons included, and the folder is removed. It has 300
# seconds, unless it sets TIME_LIMIT before it reads this file.
#
# To run one test:    make -C build check TESTS=tests/AREA/behaviour-name.test
# or, to watch it:    make -C build test-programs && tests/AREA/behaviour-name.test
#
# From the environment:
#   TEST_ALL=1        run the heavy tests too, and fail instead of skipping (scripts/test --all)
#   TEST_CI=1         with TEST_ALL: but not those marked only_with_all (scripts/test --ci)
#   TEST_KEEP=1       keep the test's folder
#   TEST_BUILDDIR     the build folder, if it is not build/
#   TEST_CONDA        where conda environments are kept, if not in its conda/
#   TEST_SANITIZED=1  test build/asan/hangdog (scripts/test --sanitize)
#
# For the test, all absolute:
#   HANGDOG           the program
#   SRCDIR, BUILDDIR  the tops of the two trees; a helper program is $BUILDDIR/tests/AREA/NAME
#   HERE              the test's own source folder
#   SCRATCH           the folder that it starts in

set -eEu

# A job under test must not join the make that runs the tests.
unset MAKEFLAGS MAKELEVEL MFLAGS

TEST_FILE=$(realpath "$0")
HERE=${TEST_FILE%/*}
SRCDIR=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILDDIR=$(realpath "${TEST_BUILDDIR:-$SRCDIR/build}")
# shellcheck disable=SC2034 # used by the tests
readonly TEST_FILE HERE SRCDIR BUILDDIR HANGDOG=$BUILDDIR/${TEST_SANITIZED:+asan/}hangdog
: "${TIME_LIMIT:=300}" "${AWAIT_LIMIT:=30}"

## Ending a test

# fail MESSAGE: the message goes by way of a file, as standard error may be redirected just now.
fail() {
    echo "FAIL: ${TEST_FILE##*/}:${BASH_LINENO[-2]}: $*" >>"$SCRATCH/.failure"
    exit 1
}

# skip REASON: this machine cannot run the test.
skip() {
    [[ -z ${TEST_ALL:-} ]] || fail "cannot run: $*"
    echo "SKIP: $*" >&2
    exit 77
}

## What a test needs; say it at the top

# need COMMAND...
need() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "needs $name"
    done
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

# For `stacks` and `check`: Yama lets an ordinary user read only a process's own descendants.
need_ptrace() {
    local setting=/proc/sys/kernel/yama/ptrace_scope
    [[ ! -e $setting ]] || (($(<"$setting") <= (EUID == 0 ? 2 : 0))) ||
        skip "kernel.yama.ptrace_scope is $(<"$setting")"
}

# The test is slow, or needs large packages.
heavy() {
    [[ -n ${TEST_ALL:-} ]] || skip "runs only under scripts/test --ci or --all"
}

# The test is too slow even for CI: it emulates a machine, builds a package or repeats a pass.
only_with_all() {
    [[ -z ${TEST_ALL:-} || -n ${TEST_CI:-} ]] || return 0
    echo "SKIP: runs only under scripts/test --all" >&2
    exit 77
}

# use_conda PACKAGE...: from here on, the test has these packages of conda-forge (see tests/conda).
# Use it after only_with_all, and in a subshell to go through several versions.
use_conda() {
    local status=0 variable
    "$SRCDIR/tests/conda" --fetch "$@" >"$SCRATCH/.conda" || status=$?
    ((status != 77)) || { echo "SKIP: needs micromamba" >&2 && exit 77; }
    ((status == 0)) || fail "cannot install $*"
    while read -rd '' variable; do
        export "${variable?}"
    done <"$SCRATCH/.conda"
}

# unsanitized REASON: the test cannot, or need not, be repeated with a sanitized program.
unsanitized() {
    [[ -n ${TEST_SANITIZED:-} ]] || return 0
    echo "SKIP: not with sanitizers: $*" >&2
    exit 77
}

# Starts the test again from the top, in PID and mount namespaces where it sees no other process.
private_pids() {
    [[ -z ${TEST_PRIVATE_PIDS:-} ]] || return 0
    local unshare=(unshare --pid --fork --mount-proc --kill-child)
    ((EUID == 0)) || unshare+=(--map-current-user)
    "${unshare[@]}" true || skip "cannot create a PID namespace"
    TEST_PRIVATE_PIDS=1 exec "${unshare[@]}" "$BUILDDIR/tests/confine" "$TIME_LIMIT" "$TEST_FILE"
}

## Waiting

# await COMMAND [ARG]...: repeats it until it succeeds, and fails after AWAIT_LIMIT seconds.
# The arguments are expanded once, so put anything with $(...) in a function.
#   await grep -q ready out
await() {
    local end=$((SECONDS + AWAIT_LIMIT)) asked_at
    until asked_at=${EPOCHREALTIME/[.,]/} && "$@"; do
        ((SECONDS < end)) || fail "still false after $AWAIT_LIMIT s: $*"
        # A costly question is asked less often, or the asking would starve the other tests.
        if ((${EPOCHREALTIME/[.,]/} - asked_at < 20000)); then sleep 0.05; else sleep 0.15; fi
    done
}

# in_state PID LETTERS: is the process or thread in one of these states of ps(1)?
#   await in_state "$job" T
in_state() {
    grep -qs "^State:.[$2]" "/proc/$1/status"
}

# has_ended PID: is it gone, or a zombie?
has_ended() {
    [[ ! -e /proc/$1 ]] || in_state "$1" ZX
}

## Assertions

# expect_status STATUS COMMAND [ARG]...
#   expect_status 125 "$HANGDOG" run --bogus 2>err
#   expect_status 143 wait "$job"
expect_status() {
    local want=$1 got=0
    shift
    "$@" || got=$?
    ((got == want)) || fail "status $got, not $want: $*"
}

# expect_equal GOT WANT
expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_match FILE REGEX: some line matches this extended regular expression.
expect_match() {
    grep -Eq -- "$2" "$1" || fail_showing "$1" "nothing in $1 matches /$2/"
}

# expect_no_match FILE REGEX
expect_no_match() {
    local status=0
    grep -Eq -- "$2" "$1" || status=$?
    ((status == 1)) || fail_showing "$1" "$1 is missing, or matches /$2/"
}

# expect_empty FILE
expect_empty() {
    [[ -e $1 && ! -s $1 ]] || fail_showing "$1" "$1 is missing, or not empty"
}

# expect_json FILE FILTER [JQ-OPTION]...: the filter gives true, and nothing else, for every
# report in the file. With --slurp it is given them all as one array.
#   expect_json report.json '.processes[0].pid == $job' --argjson job "$job"
expect_json() {
    local answers
    answers=$(jq "${@:3}" "$2" "$1") && [[ $(sort -u <<<"$answers") == true ]] && return
    fail_showing "$1" "not true of $1: $2"
}

# expect_value FILE FILTER WANT: the filter prints WANT; strings are bare, and the rest is compact.
#   expect_value report.json .verdict hung
expect_value() {
    local got
    got=$(jq -rc "$2" "$1") && [[ $got == "$3" ]] && return
    fail_showing "$1" "$2 of $1 is '$got', not '$3'"
}

# expect_valid FILE...: each holds one report, or one a line, in UTF-8 and true to the schema.
expect_valid() {
    /usr/bin/python3 -B "$SRCDIR/tests/schema.py" "$@" || fail "not valid: $*"
}

# fail_showing FILE MESSAGE
fail_showing() {
    { head -c 20000 -- "$1" && echo; } 2>&1 | cat -v >>"$SCRATCH/.failure"
    fail "$2"
}

## Running without privilege

# as_user COMMAND [ARG]...: runs it as nobody if the test runs as root, who then gives $SCRATCH
# away. An argument that names a file in the source or build tree is replaced by a copy, as the
# trees may be in a private home.
#   as_user "$HANGDOG" run -- "$BUILDDIR/tests/cli/abba"
as_user() {
    (exec_as_user "$@")
}

# The same in the background, where $! is then the command itself.
#   exec_as_user sleep 100 &
exec_as_user() {
    ((EUID == 0)) || exec "$@"
    local word copy command=()
    for word; do
        if [[ -f $word && ($word == "$BUILDDIR"/* || $word == "$SRCDIR"/*) ]]; then
            copy=$SCRATCH/.copies$word
            [[ -e $copy ]] || install -D "$word" "$copy"
            word=$copy
        fi
        command+=("$word")
    done
    chown nobody "$SCRATCH"
    exec setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${command[@]}"
}

## Starting: the first run of a test only makes its folder, and runs it again under confine

if [[ ${TEST_CONFINED:-} != "$TEST_FILE" ]]; then
    if [[ ! -x $BUILDDIR/tests/confine ]]; then
        echo "first run: make -C $BUILDDIR test-programs" >&2
        exit 99
    fi
    SCRATCH=$(mktemp -d -t hangdog-test.XXXXXX)
    if [[ -n ${TEST_KEEP:-} ]]; then
        echo "working in $SCRATCH" >&2
    else
        trap 'chmod -R u+rwx "$SCRATCH"; rm -rf "$SCRATCH"' EXIT
    fi
    umask 022
    chmod 755 "$SCRATCH"
    cd "$SCRATCH"
    status=0
    TEST_CONFINED=$TEST_FILE TEST_BUILDDIR=$BUILDDIR \
        "$BUILDDIR/tests/confine" "$TIME_LIMIT" "$TEST_FILE" </dev/null || status=$?
    # This also catches an assertion that failed in a pipeline or in the background.
    if [[ -e .failure ]]; then
        cat .failure >&2
        status=1
    fi
    exit "$status"
fi

readonly SCRATCH=$PWD

# fail_unchecked STATUS COMMAND: a subshell just passes its status up.
fail_unchecked() {
    ((BASH_SUBSHELL > 0)) || fail "status $1: $2"
}
trap 'fail_unchecked $? "$BASH_COMMAND"' ERR
