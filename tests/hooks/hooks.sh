# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of the schedulers' hooks share, on top of tests/sweep/sweep.sh.
. "$(dirname "${BASH_SOURCE[0]}")/../sweep/sweep.sh"

PREFIX=/run/prefix
HOOK=$PREFIX/libexec/hook
SETTINGS=$PREFIX/etc/hangdog/hooks.conf
POLICY=$PREFIX/etc/hangdog/policy.conf
SYSLOG=$SCRATCH/syslog
REPORTS=/var/lib/hangdog

# Gives this mount namespace a /dev/log of its own, and a /var/lib that it can add to.
private_logs() {
    own_syslog
    chmod 666 /dev/log
    mkdir /run/real-lib
    mount --rbind /var/lib /run/real-lib
    mount -t tmpfs -o mode=755 tmpfs /var/lib
    ln -s /run/real-lib/* /var/lib
    rm -f "$REPORTS"
}

install_hooks() {
    local file
    mkdir -p "$PREFIX"/{bin,libexec,etc/hangdog}
    cp "$HANGDOG" "$STUCK" "$PREFIX/bin"
    for file in "$SRCDIR"/cluster/{hook,starter,gridengine-*,slurm-*}.in; do
        sed -e "s|@bindir@|$PREFIX/bin|g; s|@pkglibexecdir@|$PREFIX/libexec|g" \
            -e "s|@sysconfdir@|$PREFIX/etc|g" "$file" >"$PREFIX/libexec/$(basename "$file" .in)"
    done
    cp "$BUILDDIR/cluster/settings" "$PREFIX/libexec"
    chmod +x "$PREFIX"/libexec/*
    cp "$SRCDIR/cluster/hooks.conf" "$SETTINGS"
}

# inside RIG [ARG]...: starts the test again in that rig, with the hooks installed but not in use.
inside() {
    need_root
    [[ -n ${TEST_INSIDE:-} ]] || TEST_INSIDE=1 exec "$@" "$TEST_FILE"
    chmod 777 .
    [[ $1 != unshare ]] || mount -t tmpfs -o mode=755 tmpfs /run
    private_logs
    install_hooks
}

inside_namespaces() {
    inside unshare --pid --fork --mount-proc --kill-child
}

inside_gridengine() {
    heavy
    need qsub ip
    inside "$SRCDIR/tests/rigs/with-gridengine"
}

# inside_slurm LINES: more for slurm.conf.
inside_slurm() {
    heavy
    need sbatch ip
    WITH_SLURM_CONF=$(sed "s|@pkglibexecdir@|$PREFIX/libexec|" "$SRCDIR/cluster/slurm-hooks.conf.in")
    export WITH_SLURM_CONF+=$'\n'${1:-}
    inside "$SRCDIR/tests/rigs/with-slurm"
}

alice() {
    setpriv --reuid alice --regid alice --init-groups "$@"
}

# submit [QSUB-OPTION]... JOB: prints its id. The qmaster chokes on a default name with a space.
submit() {
    alice qsub -terse -N job -cwd -j y "$@"
}

# use_in_queue NAME...: applies these of the shipped files, as the guide says.
use_in_queue() {
    local name
    for name; do
        qconf -Mattr queue "$PREFIX/libexec/gridengine-$name.conf" all.q
    done
}

gridengine_is_idle() {
    [[ -z $(qstat -u '*') ]]
}

slurm_is_idle() {
    [[ -z $(squeue -h) ]]
}

# accounted JOB FIELD: that field of each of its runs or tasks, on one line.
accounted() {
    qacct -j "$1" 2>/dev/null | awk -v field="$2" '$1 == field { print $2 }' | xargs
}

# has_runs JOB N
has_runs() {
    (($(accounted "$1" exit_status | wc -w) == $2))
}

# The ways in which hangdog can be broken, for break_hangdog.
FAULTS=(bad-option full-disk crash stuck no-library missing)

# break_hangdog FAULT: the word that the log should then hold is in $complaint.
break_hangdog() {
    local program=$PREFIX/bin/hangdog options=
    rm -f "$program"
    cp "$HANGDOG" "$program"
    case $1 in
    bad-option) options=--bogus complaint='no option --bogus' ;;
    full-disk)
        mkdir -p /run/full
        mount -t tmpfs -o size=4k,mode=755 tmpfs /run/full
        head -c 4096 /dev/zero >/run/full/filler
        options='--report /run/full' complaint='cannot write the report'
        ;;
    crash) printf '#!/bin/sh\nkill -SEGV $$\n' >"$program" && complaint='status 139' ;;
    stuck) printf '#!/bin/sh\nkill -STOP $$\n' >"$program" && complaint='status 137' ;;
    no-library) sed -i 's/libcjson\.so/libnoSon.so/' "$program" && complaint=libnoSon ;;
    missing) rm "$program" && complaint='status 127' ;;
    esac
    printf '%s_OPTIONS=%s\n' EPILOG "$options" TERMINATE "$options" STARTER "$options" >"$SETTINGS"
    [[ $1 != stuck ]] || echo TIME_LIMIT=1 >>"$SETTINGS"
    : >"$SYSLOG"
}

# expect_array_reports SCHEDULER JOB: just the tasks of array.cs that hang have one.
expect_array_reports() {
    cat hangdog-*.json >reports
    expect_valid reports
    expect_json reports 'map([.job.scheduler, .job.id, .job.task, .job.user, .findings[0].kind])
        | sort == [("3", "7") as $task | [$scheduler, $id, $task, "alice", "shutdown_hang"]]' \
        --slurp --arg scheduler "$1" --arg id "$2"
}
