# shellcheck shell=bash
# What the tests of interactive jobs share: the shipped policy, in a hurry.
. "$(dirname "${BASH_SOURCE[0]}")/policy.sh"

prepare() {
    chmod 1777 .
    cp "$STUCK" .
    sed -E 's/^patience = .*/patience = 1s/; s/^grace = .*/grace = 0/; /^ledger/d' \
        "$SRCDIR/cluster/policy.conf" >policy
    SWEEP_OPTIONS=(--no-lines)
}

# expect_only_batch_jobs_end COUNT: so many interactive ones hang, beside one that is named bash.
expect_only_batch_jobs_end() {
    await sweeps_until has_settled "$1"
    expect_json now.json 'map(.job.interactive) | all' --slurp
    grep -c 'is being cancelled' batch.out >count
    expect_equal "$(<count)" 1
}

has_settled() {
    "$HANGDOG" sweep --state-dir "$SCRATCH/state" --config policy --format json --no-lines >now.json || true
    grep -qs 'is being cancelled' batch.out &&
        jq -es "length == $1 and all(.findings != [] and .quiet_for_s > 3)" now.json >/dev/null
}
