# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of hangdog's queries share. It starts the test again on the stand-in, with two
# GPUs and no other process in sight. Each run of nvidia-smi adds a line to /dev/shm/queries.
. "$(dirname "${BASH_SOURCE[0]}")/../sweep/sweep.sh"
need gcc g++
need_ptrace
private_pids

if [[ ! -e /dev/shm/mode || ! -e gpu ]]; then
    "$HERE/build" gpu
    [[ $(type -t before_the_gpu) != function ]] || before_the_gpu
    exec "$HERE/with-gpu" gpu two "$TEST_FILE"
fi
gcc -g -o one-kernel "$HERE/one-kernel.c" -lcudart_static -lcuda
install -m 666 /dev/null /dev/shm/queries

# start_kernel HOW [COMMAND]...: as start_job, behind that command.
start_kernel() {
    rm -f ready
    setsid "${@:2}" ./one-kernel "$1" >ready &
    watched=$!
    await test -s ready
}

count_queries() {
    grep -c -- --query-gpu /dev/shm/queries || true
}
