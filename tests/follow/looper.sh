# shellcheck shell=bash
# For the tests that watch tests/follow/looper. Each job has a folder, which is its name.

LOOPER=$BUILDDIR/tests/follow/looper
LIBRARY=$SCRATCH/site-packages/loops.so
install -D "$BUILDDIR/tests/follow/loops.so" "$LIBRARY"
declare -A runs

# start_job JOB 'OPTIONS' LOOP...: runs these loops under `hangdog run`, by way of $EXEC.
start_job() {
    mkdir -m 777 "$1"
    # shellcheck disable=SC2086 # several options
    (cd "$1" && "${EXEC:-exec}" "$HANGDOG" run --interval 0.2 --patience 2 --horizon 1h --snapshots snapshots $2 \
        -- "$LOOPER" "$LIBRARY" "${@:3}" >out 2>err) < <(sleep "$TIME_LIMIT") &
    runs[$1]=$!
    await test -s "$1/out"
}

pid_of() {
    head -1 "$1/out"
}

# of_looks JOB FILTER: the filter's output, for an array of the job's threads in all looks so far.
of_looks() {
    [[ -e $1/snapshots ]] && jq -Rnre "[inputs | fromjson? | .processes[0].threads[]?] | $2" "$1/snapshots"
}

# are_followed JOB LOOKS LOOP...: each has been followed for so many looks.
are_followed() {
    of_looks "$1" "map(select(.was_followed).name) as \$names | \"${*:3}\" | split(\" \")
        | all(. as \$name | \$names | map(select(. == \$name)) | length >= $2)" >/dev/null
}

is_traced() {
    grep -qs '^TracerPid:.[1-9]' "/proc/$(pid_of "$1")/task"/*/status
}

# finish_job JOB: ends it, and expects that no loop was disturbed.
finish_job() {
    kill "$(pid_of "$1")"
    wait "${runs[$1]}" || fail_showing "$1/out" "a loop of $1 was disturbed"
    expect_match "$1/out" ' ok: [1-9]'
}

# expect_following: the gist of the other tests, for a machine that is too slow to time anything.
expect_following() {
    local job
    start_job inert '--interval 0.5 --patience 10' slow_epoll
    start_job errand '--interval 0.5 --patience 10' slow_flock
    "$LOOPER" --pester "$(pid_of inert)" 500 &
    await are_followed inert 6 slow_epoll
    await of_looks errand 'any(.errand // "" | startswith("tries to lock /"))' >/dev/null
    for job in inert errand; do
        kill "$(pid_of "$job")"
        wait "${runs[$job]}" || true
        expect_match "$job/out" ', 0 spoilt'
    done
}
