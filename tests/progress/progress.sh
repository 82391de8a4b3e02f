# shellcheck shell=bash
# What the tests of progress share.
. "$SRCDIR/tests/system/looks.sh"

# Open MPI names its files by pid, which tests in different PID namespaces can share.
export TMPDIR=$SCRATCH

need_breakpoints() {
    [[ $(uname -m) == x86_64 ]] || skip "breakpoints are set only on x86-64"
    "$BUILDDIR/tests/sampler/has-perf" || skip "needs perf_event_open"
}

# use_transport NAME: sets the array `ranks` to the command that starts ranks.c, less its mode.
use_transport() {
    local compiler=mpicc
    local open_mpi=(mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo)
    local ucx=(--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any)
    case $1 in
    vader) ranks=("${open_mpi[@]}" --mca pml ob1 --mca btl 'self,vader') ;;
    tcp) ranks=("${open_mpi[@]}" --mca pml ob1 --mca btl 'self,tcp' --mca btl_tcp_if_include lo) ;;
    ucx) ranks=("${open_mpi[@]}" "${ucx[@]}") ;;
    ucx-tcp) ranks=(env 'UCX_TLS=tcp,self' UCX_NET_DEVICES=lo "${open_mpi[@]}" "${ucx[@]}") ;;
    mpich) ranks=(mpirun.mpich) compiler=mpicc.mpich ;;
    mpich-nolocal) ranks=(env MPIR_CVAR_NOLOCAL=1 UCX_NET_DEVICES=lo mpirun.mpich) compiler=mpicc.mpich ;;
    esac
    [[ -e ranks-$compiler ]] || "$compiler" -O1 -g -o "ranks-$compiler" "$HERE/ranks.c"
    ranks+=(-np 2 "./ranks-$compiler")
}

# start_watched COMMAND [ARG]...: under `hangdog run`, itself under the command $WRAPPER if that is
# set. It returns once the command has printed "ready". Each look is a line of the file `looks`.
start_watched() {
    rm -f out looks
    ${WRAPPER:+"$WRAPPER"} "$HANGDOG" run --interval 0.1 --patience 1 --report report.json \
        --snapshots looks -- "$@" >out 2>err &
    watcher=$!
    await grep -qs ready out
}

# end_watched: leaves the judgement of each look in the file `judged`.
end_watched() {
    kill "$watcher"
    wait "$watcher" || true
    "$HANGDOG" judge --each --format json looks >judged || (($? <= 2))
}

# has_watched SECONDS: do the looks span so long, since the first that was asked about?
has_watched() {
    local now
    now=$(tail -n 2 looks | head -n 1 | jq '.now_ns // 0')
    : "${watched_from:=$now}"
    ((now - watched_from >= $1 * 1000000000))
}

# watch_for SECONDS
watch_for() {
    await has_looks looks 2
    watched_from=
    await has_watched "$1"
}

# expect_working COMMAND [ARG]...: there is no finding in three patiences.
expect_working() {
    start_watched "$@"
    watch_for 3
    end_watched
    expect_no_finding judged
}

# expect_at_most CONFIDENCE KIND COMMAND [ARG]...: a finding reaches that confidence, and no more.
expect_at_most() {
    start_watched "${@:3}"
    await grep -qs "$2.*$1\|$1.*$2" err
    [[ $1 == likely ]] || watch_for 1
    end_watched
    [[ $1 == likely ]] || expect_json judged '.verdict != "hung"'
}
