# shellcheck shell=bash
# An array of Mono jobs, of which one in five cannot exit, with a job that depends on it. The test
# defines submit_array, submit_dependant and list_statuses, for its scheduler.
. "$(dirname "${BASH_SOURCE[0]}")/../policy/policy.sh"

TASKS=10
[[ -z ${TEST_ALL:-} || -n ${TEST_CI:-} ]] || TASKS=50
AWAIT_LIMIT=200

# The script knows nothing of hangdog. Its argument is what task 5 returns.
prepare_array() {
    mcs -out:stuck.exe "$HERE/stuck.cs"
    chmod 1777 .
    printf '%s\n' '[default]' 'patience = 1' "ledger = $PWD/ledger" >policy
    cat >job.sh <<'END'
#!/bin/sh
task=${SLURM_ARRAY_TASK_ID:-$SGE_TASK_ID} how=healthy status=0
[ $((task % 5)) = 0 ] && how=return
[ "$task" = 5 ] && status=$1
mono stuck.exe $how "$status" "result.$task"
END
}

has_statuses() {
    [[ $(list_statuses "$1" | sort -n | xargs) == "$2" ]]
}

expect_array_goes_on() {
    local array
    array=$(submit_array "$TASKS" 0 HANGDOG_FINISH=yes)
    submit_dependant "$array" 'cat result.* >all'
    await sweeps_until test -s all
    await has_statuses "$array" "$(seq -f '%g:0' "$TASKS" | xargs)"
    expect_count all '^result$' "$TASKS"
    expect_equal "$(jq -r .outcome ledger | grep -c finished)" $((TASKS / 5))
    expect_equal "$(jq -r .action state/reports/* | grep -c finished)" $((TASKS / 5))
    expect_equal "$(grep -l 'made to exit with its own status, 0' log.* | wc -l)" $((TASKS / 5))
}

offers_finishing() {
    grep -hs HANGDOG_FINISH=yes log.* | grep -Eo '(scontrol|qalter) .*' >offered
}

# Without the variable nothing is finished, until the owner runs the command in the warning.
expect_failure_is_recorded_on_request() {
    local array
    rm log.*
    echo 'warn = likely' >>policy
    array=$(submit_array 5 3 OTHER=1)
    await sweeps_until offers_finishing
    follow_policy
    await has_statuses "$array" '1:0 2:0 3:0 4:0'
    alice sh -c "$(head -n 1 offered)"
    await sweeps_until has_statuses "$array" '1:0 2:0 3:0 4:0 5:3'
}
