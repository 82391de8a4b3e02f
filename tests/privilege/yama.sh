# shellcheck shell=bash
# Tries run, check, stacks and doctor, as root and as a user, in one boot of a kernel with Yama.
TIME_LIMIT=600 AWAIT_LIMIT=120
. "$(dirname "${BASH_SOURCE[0]}")/privilege.sh"
only_with_all

# expect_run WHO sees|blind
expect_run() {
    if [[ $2 == sees ]]; then
        expect_status 124 "$1" "$HANGDOG" run --interval 0.5 --patience 4 --kill --report "$1.json" \
            -- "$STUCK" deadlock 2>err
        expect_match "$1.json" lock_right_then_left
        return
    fi
    # Only the time limit ends it, long after the patience.
    expect_status 124 "$1" "$HANGDOG" run --interval 0.2 --patience 0.5 --kill=possible \
        --timeout 5 --report "$1.json" -- "$STUCK" deadlock 2>err
    expect_value "$1.json" '[.findings[].kind]' '["timeout"]'
    expect_match err "ptrace_scope is $scope"
}

# expect_outsider WHO sees|blind
expect_outsider() {
    if [[ $2 == sees ]]; then
        expect_status 2 "$1" "$HANGDOG" check --no-lines "$watched" >out
        "$1" "$HANGDOG" stacks --no-lines "$watched" >out
        expect_match out lock_right_then_left
        return
    fi
    expect_status 3 "$1" "$HANGDOG" check --patience 1 --kill=possible "$watched" >out
    expect_match out "ptrace_scope is $scope"
    expect_alive "$watched"
    expect_status 2 "$1" "$HANGDOG" stacks "$watched" >out
    expect_match out "ptrace_scope is $scope"
}

# expect_sight WHO OF-ITS-JOB OF-OTHERS
expect_sight() {
    local -A answer=([sees]="yes +@" [blind]="no +@.*ptrace_scope is $scope")
    expect_run "$1" "$2"
    expect_outsider "$1" "$3"
    "$1" "$HANGDOG" doctor | tee out
    expect_match out "^${answer[$2]/@/jobs under}"
    expect_match out "^${answer[$3]/@/your other}"
}

# boot SCOPE: returns only in the guest, with the user's $watched deadlocked.
boot() {
    scope=$1
    if [[ -z ${IN_GUEST:-} ]]; then
        need qemu-system-x86_64 busybox cpio
        "$SRCDIR/tests/rigs/with-yama" "$scope" \
            env IN_GUEST=1 TEST_ALL=1 TEST_BUILDDIR="$BUILDDIR" "$TEST_FILE"
        exit
    fi
    start_users_stuck deadlock
}
