# shellcheck shell=bash
# What the tests of --job share. node1 is the login node.
. "$(dirname "${BASH_SOURCE[0]}")/nodes.sh"

# The nodes run the program from the login node's path, which its users must be able to reach.
# `ssh` goes to a node of the rig, or with the file `no-ssh` refuses, or with `slow-ssh` never ends.
prepare_login() {
    install -D "$HANGDOG" bin/hangdog
    cat >bin/ssh <<SSH
#!/bin/bash
while [[ \$1 == -* ]]; do shift; done
echo "\$1" >>$SCRATCH/visits
[[ ! -e $SCRATCH/slow-ssh ]] || exec sleep 1000
[[ ! -e $SCRATCH/no-ssh ]] || { echo "ssh: connect to host \$1 port 22: Connection refused" >&2; exit 255; }
printf 'Welcome, {\$USER}'
exec on "\$1" sh -c "\$2"
SSH
    chmod +x bin/ssh
    install -m 666 /dev/null visits
    PATH=$SCRATCH/bin:$PATH
}

are_both_ready() {
    [[ $(grep -cs ready "$1") -ge 2 ]]
}

as() {
    setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"
}

# expect_strangers_learn_nothing ID
expect_strangers_learn_nothing() {
    expect_status 3 as bob hangdog check --job "$1" >out 2>err
    expect_status 2 as bob hangdog stacks --job "$1" >>out 2>>err
    expect_empty out
    expect_equal "$(sort -u err)" "hangdog: job $1: it is not yours; only its owner and root may look at it"

    # Nor does one who gets on to its node.
    echo | on node2 setpriv --reuid bob --regid bob --init-groups hangdog probe "$1" >out
    expect_match out answered
    expect_no_match out '[{]'
}

# expect_odd_rank_is_named LAUNCHER: it starts three ranks, as of two neither is the odd one.
expect_odd_rank_is_named() {
    local user line
    line=$(grep -n 'too early' ranks.c | cut -d: -f1)
    start skips "./mpi $1 ./ranks skips"
    for user in alice root; do
        expect_status 2 as $user hangdog check --job "$job" >out 2>err
        expect_empty err
        expect_match out '^mpi_stall \(likely\)'
        expect_match out "^  ranks.c:$line in main: rank 1 on node[23] is in MPI_Barrier"
    done
    expect_strangers_learn_nothing "$job"
    is_running "$job"
    expect_no_match skips.out hangdog
    cancel "$job"
    await have_no_jobs

    start computes "./mpi $1 ./ranks computes"
    for user in alice root; do
        as $user hangdog check --job "$job" --format json >report.json
        expect_valid report.json
        expect_value report.json '[.verdict, .host]' '["working","node[2-3]"]'
    done
    cancel "$job"
    await have_no_jobs
    rm skips.out computes.out
    expect_empty visits
}

quiet_for() {
    jq -s "map(select(.job.id == \"$job\"))[0].quiet_for_s" now.json
}

# Both the sweeps and a `run` inside the job count through all the looks of --job.
expect_looks_are_no_progress() {
    local before began looking
    await judges_until has "$job" '.quiet_for_s > 1'
    before=$(quiet_for) began=$SECONDS
    {
        expect_status 2 alice hangdog check --job "$job"
        alice hangdog stacks --job "$job" --count 5 || (($? == 1))
    } >looks &
    looking=$!
    until has_ended $looking; do
        judges_until has "$job" "true"
    done
    expect_match looks 'sample'
    judges_until has "$job" ".quiet_for_s >= $before + $((SECONDS - began - 1))"
}

# is_hung ID: for await.
# is_hung ID [OWNER]
is_hung() {
    as "${2:-alice}" hangdog check --job "$1" --patience 1s >out 2>err || (($? == 2)) && grep -q lock_cycle out
}
