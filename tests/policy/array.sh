# shellcheck shell=bash
# An array of Mono jobs, of which one in five cannot exit. The test defines:
#   submit_array COUNT     align.sh, as alice, with the job's name "batch" and the output in TASK.out
#   submit_other SCRIPT    as bob
#   comment TASK           what the owner has put in the scheduler's record of that task
#   take_back              removes all of that but "my own"
#   INDEX, SEPARATOR       the variable with a task's number, and what precedes that in its id
. "$(dirname "${BASH_SOURCE[0]}")/policy.sh"

TASKS=${TEST_TASKS:-20}

has_only_stuck_left() {
    (($(find . -maxdepth 1 -name 'result.*' | wc -l) == TASKS)) && has_running $((TASKS / 5)) mono
}

# In this mount namespace, local time is that of the zone XYZ, five and a half hours ahead of UTC.
move_east() {
    python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack(">20s6llBB4s", b"TZif", 0, 0, 0, 0, 1, 4, 19800, 0, 0, b"XYZ"))' >zone
    mount --bind zone /etc/localtime
}

mail_one_array() {
    local stuck=$((TASKS / 5)) ids task
    ids=$(seq -s ' ' -f "1$SEPARATOR%g" 5 5 "$TASKS")
    stand_in_for_sendmail
    move_east
    mcs -debug -out:job.exe "$HERE/fifth.cs"
    chmod 1777 .
    printf '#!/bin/bash\nmono job.exe $%s\necho next\n' "$INDEX" >align.sh
    printf '#!/bin/bash\nmkfifo fifo\nread -r <fifo\necho next\n' >waits.sh
    submit_array "$TASKS"
    submit_other waits.sh
    AWAIT_LIMIT=120 await has_only_stuck_left
    await test -p fifo

    # A site's sweeps are minutes apart, so tasks that hang together are found together.
    printf '[default]\npatience = 1h\nwarn = possible\nend = likely\ngrace = 1h\nmail = yes\n' >policy
    await eval "have_been_quiet 2 $((stuck + 1)) --patience 1h"
    sed -i 's/patience = 1h/patience = 1/' policy
    follow_policy
    follow_policy

    expect_count mail '^sendmail -oi -- alice$' 1
    expect_count mail '^sendmail -oi -- bob$' 1
    expect_match mail "^Subject: hangdog: $stuck jobs \(batch\) look hung$"
    expect_match mail "^  $ids$"
    expect_count mail '^shutdown_hang \(likely\), fingerprint' 1
    expect_match mail 'its results may be complete'
    expect_match mail '^  > align.sh:2'
    expect_match mail '^  waits.sh:3 in main: waits.sh waits for'
    expect_no_match mail 'slurm_script|job_scripts'
    expect_no_match 5.out HANGDOG_KILL
    expect_count 5.out "hangdog: job 1${SEPARATOR}5 \(batch\) looks hung" 1

    local deadline
    deadline=$(sed -n 's/^each will be cancelled in 1 h, after \(.*\) XYZ, .*/\1/p' mail)
    deadline=$(($(date -d "$deadline +0530" +%s) - EPOCHSECONDS))
    ((deadline > 3300 && deadline <= 3600)) || fail "the deadline is in $deadline s"

    # Root reads each bug once.
    expect_count out '^(hung|suspect):' 2
    expect_match out "is also in $((stuck - 1)) more jobs of alice"
    expect_no_match out 'slurm_script|job_scripts'
    expect_count err . 3
    expect_count syslog 'its owner is warned' $((stuck + 1))

    # One command reaches all those tasks. Once it is taken back, their end is one mail too.
    expect_count mail '^to have each exit' 1
    alice sh -c "$(sed -n 's/^to have each exit .*, run: //p' mail)"
    for task in $(seq 5 5 "$TASKS"); do
        comment "$task" >recorded
        expect_match recorded 'my own.*HANGDOG_FINISH=yes|HANGDOG_FINISH=yes.*my own'
    done
    take_back
    : >mail
    sed -i 's/grace = 1h/grace = 0.1/' policy
    follow_policy
    await has_running 0 mono
    expect_count mail '^sendmail -oi -- alice$' 1
    expect_match mail "^Subject: hangdog: $stuck jobs \(batch\) are hung, and are being cancelled$"
}
