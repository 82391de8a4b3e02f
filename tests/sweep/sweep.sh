# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of the sweep share. No sweep may see the machine's processes or reach its syslog.
. "$(dirname "${BASH_SOURCE[0]}")/../cli/cli.sh"
need_root
need python3

# own_syslog [DEVICE]...: gives this mount namespace its own /dev, whose log is the file `syslog`.
# shellcheck disable=SC2120 # most tests need no more devices
own_syslog() {
    local name
    mkdir dev
    mount -t tmpfs -o mode=755 tmpfs dev
    for name in null zero full random urandom "$@"; do
        touch "dev/$name"
        mount --bind "/dev/$name" "dev/$name"
    done
    mkdir -m 1777 dev/shm
    mkdir dev/pts
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    ln -s pts/ptmx dev/ptmx
    ln -s /proc/self/fd dev/fd
    mount --rbind dev /dev
    python3 -uc 'import socket
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
log.bind("/dev/log")
while True:
    print(log.recv(65536).decode())' >>syslog &
    await test -S /dev/log
}

alone() {
    need_ptrace
    private_pids
    own_syslog
}

# in_rig RIG: starts the test again from the top, inside that cluster.
in_rig() {
    [[ -n ${IN_RIG:-} ]] || IN_RIG=1 exec "$SRCDIR/tests/rigs/$1" "$TEST_FILE"
    own_syslog
}

# sweep [OPTION]...
sweep() {
    "$HANGDOG" sweep --state-dir "$SCRATCH/state" --patience 1 "$@"
}

# sweeps_to STATUS [OPTION]...: one sweep, whose output is added to `out` and `err`.
sweeps_to() {
    local status=0
    sweep "${@:2}" >>out 2>>err || status=$?
    ((status == $1)) && return
    echo "a sweep gave $status, not $1" >&2
    return 1
}

# have_been_quiet SECONDS COUNT [OPTION]...: one sweep finds so many jobs quiet for so long.
have_been_quiet() {
    sweep --format json "${@:3}" >now.json || true
    jq -es "map(select(.quiet_for_s >= $1)) | length >= $2" now.json >/dev/null
}

# start_job HOW NAME: as start_stuck, in a session of its own.
start_job() {
    rm -f ready
    setsid "$STUCK" "$@" >ready &
    watched=$!
    await test -s ready
}

# expect_two_of_ten PREFIX: of this array of array.cs, tasks 3 and 7 are reported, once. Their ids
# are PREFIX and that number.
expect_two_of_ten() {
    AWAIT_LIMIT=60 await has_finished_work
    await sweeps_until_named 2
    await have_been_quiet 4 3
    sweeps_to 2
    expect_empty err
    expect_equal "$(list_named | sort | xargs)" "${1}3 ${1}7"
    expect_count out '^shutdown_hang \(likely\)' 2
    expect_count syslog "hangdog: job ${1}[37] of alice .*shutdown_hang" 2
    expect_valid now.json
    expect_json now.json 'map([.job.task, .verdict, .host, .job.user]) | sort == [
        ["3", "hung", "node1", "alice"], ["5", "waiting", "node1", "alice"],
        ["7", "hung", "node1", "alice"]]' --slurp

    local report
    for report in state/reports/*; do
        runuser -u alice -- cat "$report" >/dev/null
        expect_status 1 runuser -u alice -- test -w "$report"
        expect_status 1 runuser -u bob -- test -r "$report"
    done
}

has_finished_work() {
    (($(find . -maxdepth 1 -name 'result.*' | wc -l) == 10 && $(pgrep -cx mono) == 3))
}

# The jobs in `out`: printed in full, or listed as having the same bug as one that is.
list_named() {
    awk '$1 == "job:" { print $2 } is_list { gsub(/ +/, "\n"); print } { is_list = /is also in/ }' out |
        grep .
}

# sweeps_until_named COUNT [OPTION]...
sweeps_until_named() {
    sweeps_to 2 "${@:2}" && (($(list_named | wc -l) >= $1))
}

# sweeps_until_told COUNT [OPTION]...: one sweep, after which so many hangs have been printed.
sweeps_until_told() {
    sweeps_to 2 "${@:2}" && (($(grep -c '^hung:' out) >= $1))
}

# has_running COUNT NAME
has_running() {
    (($(pgrep -cx "$2") == $1))
}
