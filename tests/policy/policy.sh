# shellcheck shell=bash
# What the tests of the policy share, on top of tests/sweep/sweep.sh.
. "$(dirname "${BASH_SOURCE[0]}")/../sweep/sweep.sh"

# Mail goes to the file `mail`, and nowhere else.
stand_in_for_sendmail() {
    mkdir -p bin
    printf '#!/bin/sh\necho "sendmail $*" >>%s/mail\ncat >>%s/mail\n' "$SCRATCH" "$SCRATCH" >bin/sendmail
    chmod +x bin/sendmail
    PATH=$SCRATCH/bin:$PATH
}

alice() {
    setpriv --reuid alice --regid alice --init-groups "$@"
}

# One sweep that follows the file `policy`, with its output added to `out` and `err`.
follow_policy() {
    "$HANGDOG" sweep --state-dir "$SCRATCH/state" --config "$SCRATCH/policy" --interval 0.05 "$@" \
        >>out 2>>err || (($? < 3)) || fail_showing err "the sweep could not tell"
}

# sweeps_until COMMAND [ARG]...: for await.
sweeps_until() {
    follow_policy "${SWEEP_OPTIONS[@]}"
    "$@"
}
SWEEP_OPTIONS=()

# The command that the warning in this file gives for keeping the job.
how_to_keep() {
    sed -n 's/^hangdog: to keep it, run: //p' "$1"
}

# The path that this file gives for the report.
report_in() {
    sed -n 's/^hangdog: to read the report, run: hangdog show //p' "$1" | sort -u
}
