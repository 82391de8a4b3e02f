# shellcheck shell=bash
# What the tests of jobs on node2 and node3 share. A rig's own functions are chosen by use_slurm or
# use_gridengine:
#   submit NAME SCRIPT     as alice, with one task for each node and the output in NAME.out
#   cancel ID, is_running ID, was_cancelled ID
. "$(dirname "${BASH_SOURCE[0]}")/../policy/policy.sh"
AWAIT_LIMIT=90

# shellcheck disable=SC2317 # the tests call them
use_slurm() {
    need sbatch ip
    in_rig with-slurm-nodes
    submit() { alice sbatch --parsable -J "$1" -o "$1.out" -N 2 --wrap "$2"; }
    cancel() { scancel "$@"; }
    is_running() { [[ $(squeue -h -t all -j "$1" -o %T) == RUNNING ]]; }
    was_cancelled() { [[ $(squeue -h -t all -j "$1" -o %T) == CANCELLED ]]; }
    prepare
}

# shellcheck disable=SC2317,SC2016 # the same, and Grid Engine expands the name
use_gridengine() {
    need qsub ip
    in_rig with-gridengine-nodes
    submit() {
        printf '#!/bin/sh\n%s\n' "$2" |
            alice qsub -terse -N "$1" -cwd -j y -o '$JOB_NAME.out' -pe mpi 2
    }
    cancel() { qdel "$@"; }
    is_running() { qstat -u alice | grep -Eq "^ *$1 .* r "; }
    was_cancelled() { qacct -j "$1" 2>/dev/null | grep -q '^failed  *100'; }
    prepare
}

prepare() {
    chmod 1777 .
    cp "$STUCK" "$HERE/peers.py" .
    printf '[default]\npatience = 2s\nwarn = possible\nend = likely\ngrace = 1s\n' >policy
    touch out err
}

# The nodes share one /tmp, and no adapter.
prepare_mpi() {
    cp "$HERE/ranks.c" .
    mpicc.openmpi -O1 -g -o ranks ranks.c
    cat >mpi <<'MPI'
#!/bin/sh
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_orte_tmpdir_base=/dev/shm
[ -e /run/slurm ] && export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
exec nice -n 5 "$@"
MPI
    chmod +x mpi
}

# start NAME SCRIPT: submits it, sets $job, and waits for both tasks to say that they are ready.
start() {
    job=$(submit "$@")
    await are_both_ready "$1.out"
}

are_both_ready() {
    [[ $(grep -cs ready "$1") == 2 ]]
}

# Both nodes' snapshots, taken at once, in node2.json and node3.json.
collect() {
    local node sweeps=()
    for node in node2 node3; do
        on $node "$HANGDOG" sweep --format snapshot --interval 0.2 >$node.json &
        sweeps+=($!)
    done
    wait "${sweeps[@]}" || true
}

# judge [OPTION]...: follows the policy for standard input. The reports are in now.json.
# shellcheck disable=SC2120
judge() {
    "$HANGDOG" judge --config policy --state-dir state --format json "$@" - >now.json 2>>err || true
}

# judges_until COMMAND [ARG]...: one round, for await.
judges_until() {
    collect
    cat node2.json node3.json | judge
    "$@"
}

# has ID FILTER: it is true of that job's latest report.
has() {
    jq -es "map(select(.job.id == \"$1\")) | length == 1 and (.[0] | $2)" now.json >/dev/null
}

# Its nodes have both watched it for well over the patience and the grace.
has_been_watched() {
    jq -es "map(select(.job.id == \"$1\" and .now_ns > 6e9)) | length == 2" node[23].json >/dev/null
}

have_no_jobs() {
    collect
    jq -es 'all(.job.id == null)' node[23].json >/dev/null
}

# unwrap FILE: the messages in a job's output, as one line.
unwrap() {
    sed 's/^hangdog: *//' "$1" | tr '\n' ' '
}

# expect_skip_is_cancelled NAME LAUNCHER
expect_skip_is_cancelled() {
    local line
    line=$(grep -n 'too early' ranks.c | cut -d: -f1)
    start "$1" "trap 'exit 0' TERM; ./mpi $2 ./ranks skips & wait"

    # While either node is silent, it is named, and nobody is warned.
    await judges_without node3 has "$job" '.verdict == "suspect" and .quiet_for_s > 4'
    has "$job" '.findings[0] | .kind == "mpi_stall" and (.evidence[-1] | endswith("from node3"))'
    await judges_without node2 has "$job" '.verdict == "suspect"'
    has "$job" '.findings[0].evidence[-1] | endswith("from node2")'
    expect_match err "job $job of alice is left alone: .* from node3$"
    is_running "$job"
    expect_no_match "$1.out" hangdog

    await judges_until grep -q 'is being cancelled' "$1.out"
    await was_cancelled "$job"
    await have_no_jobs
    expect_match "$1.out" 'looks hung'
    expect_match "$1.out" '^hangdog: mpi_stall \(likely\)'
    expect_match <(unwrap "$1.out") "rank 1 on node[23] is in MPI_Barrier at ranks.c:$line,"
    expect_match "$1.out" "> ranks.c:$line in main: +MPI_Barrier"

    alice cat "$(sed -n 's/.*run: hangdog show //p' "$1.out" | tail -n 1)" >report.json
    expect_valid report.json
    expect_value report.json '[.action, .host, ([.processes[] | select(.rank).host] | sort)]' \
        '["cancelled","node[2-3]",["node2","node3"]]'
}

# judges_without NODE COMMAND [ARG]...
judges_without() {
    collect
    : >"$1.json"
    cat node2.json node3.json | judge
    "${@:2}"
}

# expect_left_alone NAME SCRIPT VERDICT
expect_left_alone() {
    start "$1" "$2"
    await judges_until has_been_watched "$job"
    await judges_until has "$job" ".verdict == \"$3\""
    is_running "$job"
    expect_no_match "$1.out" hangdog
    cancel "$job"
    await have_no_jobs
}
