# shellcheck shell=bash
# Follows docs/admin.md in a cluster, and then holds more drills. The test defines:
#   submit NAME SCRIPT     as alice, with the output in NAME.out and the comment "my own"; prints the id
#   record ID              what the scheduler says of a job
#   was_cancelled ID, is_running ID
#   QUEUE, CPUS, CANCEL    what each job gets, and the command that ends one
. "$(dirname "${BASH_SOURCE[0]}")/policy.sh"

# The files of a package, in this mount namespace only, and an /etc and a /var/lib that it can add to.
install_as_package() {
    local share=/run/stage/share/hangdog/cluster sysconfdir
    sysconfdir=$(make -s -C "$BUILDDIR" --eval 'value: ; @echo $(sysconfdir)' value)
    install -D "$HANGDOG" /run/stage/bin/hangdog
    install -D -m 644 -t $share "$SRCDIR/cluster/policy.conf"
    sed 's|@bindir@|/usr/bin|' "$SRCDIR/cluster/sweep.cron.in" >$share/sweep.cron
    install -D bin/sendmail /run/stage/bin/sendmail
    if [[ $sysconfdir == /usr/* ]]; then
        mkdir -p "/run/stage${sysconfdir#/usr}"
        ln -s /etc/hangdog "/run/stage${sysconfdir#/usr}/hangdog"
    fi
    mount -t overlay -o lowerdir=/run/stage:/usr overlay /usr

    mkdir /run/real-etc
    mount --rbind /etc /run/real-etc
    mkdir /run/etc
    ln -s /run/real-etc/* /run/etc
    rm -f /run/etc/{cron.d,hangdog}
    mkdir /run/etc/cron.d
    mount --bind /run/etc /etc

    mkdir /run/real-lib
    mount --rbind /var/lib /run/real-lib
    mount -t tmpfs -o mode=755 tmpfs /var/lib
    ln -s /run/real-lib/* /var/lib
    rm -f /var/lib/hangdog
}

# type_in SCHEDULER: runs the guide's commands, but for another scheduler's.
type_in() {
    local block
    awk '/^```sh$/ { file = sprintf("block.%02d", ++count); next } /^```$/ { file = "" }
        file { print >file }' "$SRCDIR/docs/admin.md"
    for block in block.*; do
        case $(head -1 "$block") in
        "# $1, as an ordinary user") alice sh -e "$block" ;;
        '# '*) ;;
        *) PATH=/usr/bin:/bin sh -e "$block" ;;
        esac
    done >typed
    expect_match typed '^yes  the policy'
}

# cron_until COMMAND [ARG]...: one sweep as cron would run it, for await.
cron_until() {
    env -i PATH=/usr/bin:/bin sh -c "$(sed -n 's/^\*.* root //p' /etc/cron.d/hangdog)" >>out 2>>err ||
        (($? < 3)) || fail_showing err "the sweep could not tell"
    "$@"
}

drill_until() {
    PATH=/usr/bin:/bin sh -c "$(grep -o 'hangdog sweep --config [^`]*' "$SRCDIR/docs/admin.md")" >>out 2>>err || true
    "$@"
}

are_warned() {
    local name
    for name; do
        grep -qs 'to keep it' "$name.out" || return
    done
}

# expect_waste ID OUTCOME FIRST LAST: by the test's own clock, that job was first seen stuck between
# the two times of FIRST, and last between those of LAST. The difference is added to $stuck_for.
expect_waste() {
    local since until
    grep "\"job\":\"$1\"" /var/lib/hangdog/ledger.jsonl >lines
    tail -1 lines >last
    expect_value last '[.outcome, .user, .queue, .cpus]' "[\"$2\",\"alice\",\"$QUEUE\",$CPUS]"
    read -r since until < <(jq -r '"\(.since | fromdate) \(.time | fromdate)"' last)
    ((${3% *} <= since && since <= ${3#* } && ${4% *} <= until && until <= ${4#* })) ||
        fail_showing last "job $1 was not stuck from $3 until $4"
    stuck_for=$((stuck_for + until - since))
}

follow_the_guide() {
    stand_in_for_sendmail
    install_as_package
    cp "$STUCK" .
    chmod 1777 .
    local drill=1 trapped cured kept exempt began=$EPOCHSECONDS started seen cure due ended
    type_in "$1"
    expect_no_match /etc/hangdog/policy.conf drill
    await drill_until was_cancelled $drill

    # The long grace is cut short only once the owners have answered.
    cat >>/etc/hangdog/policy.conf <<END
[alice]
user = ali*
patience = 1s
mail = yes
END
    trapped=$(submit trapped "trap 'exit 0' TERM; ./stuck deadlock & wait")
    cured=$(submit cured 'exec ./stuck curable curable')
    kept=$(submit kept './stuck deadlock')
    exempt=$(submit jupyter './stuck deadlock')
    await has_running 3 stuck
    await has_running 1 curable
    started=$EPOCHSECONDS
    hangdog sweep --dry-run >dry || true
    expect_match dry "^job $exempt of alice: \[notebooks\] applies"
    expect_match dry "^job $kept of alice: \[alice\] applies: patience 1.*grace 1 h"

    await cron_until are_warned trapped cured kept
    seen=$EPOCHSECONDS

    # merging.md's line finds these warnings in the scheduler's record, and gives no more.
    sed -n 's/^clush .* \(hangdog sweep .* | hangdog judge .*\)/\1/p' "$SRCDIR/docs/merging.md" |
        sed 's|/etc/hangdog/policy.conf|head.conf --state-dir head|' >line
    grep -v ^ledger /etc/hangdog/policy.conf >head.conf
    expect_status 2 env PATH=/usr/bin:/bin sh line >judged 2>&1
    expect_no_match judged warned

    expect_match trapped.out '^hangdog: lock_cycle \((likely|certain)\)'
    expect_match trapped.out 'waits .*for a mutex'
    expect_match trapped.out '^hangdog:   > stuck.c:[0-9]+'
    expect_match trapped.out 'it will be cancelled in 1 h, after 2[-0-9]+ [:0-9]+ [^ ]+,'
    record "$trapped" >recorded
    expect_match recorded 'hangdog.*looks hung: lock_cycle'
    alice sh -c "$(how_to_keep kept.out)"
    cure=$EPOCHSECONDS
    pkill -QUIT -x curable
    await cron_until grep -q 'has recovered' cured.out
    await cron_until grep -q 'is kept, as you asked' kept.out
    record "$kept" >recorded
    expect_match recorded 'the job is kept'
    expect_match recorded 'my own.*HANGDOG_KILL=no|HANGDOG_KILL=no.*my own'
    is_running "$trapped"

    due=$EPOCHSECONDS
    echo 'grace = 1s' >>/etc/hangdog/policy.conf
    await cron_until was_cancelled "$trapped"
    await cron_until grep -q "job $kept .*not ended: its owner has asked to keep it" err
    ended=$EPOCHSECONDS
    cron_until true
    for job in "$cured" "$kept" "$exempt"; do
        is_running "$job"
    done

    for name in drill trapped; do
        expect_count $name.out 'looks hung' 1
        expect_count $name.out 'is hung, and is being cancelled' 1
    done
    expect_count kept.out 'is kept' 1
    expect_count cured.out 'has recovered' 1
    expect_value "$(report_in cured.out)" .recovered.how moved_on
    expect_value "$(grep -l '"name":"cured"' /run/hangdog/reports/*)" .recovered.how moved_on
    expect_no_match jupyter.out hangdog
    # Two jobs have one bug, and share a mail if one sweep has found both.
    local together
    together=$(grep -c "^  $trapped $kept$" mail) || true
    expect_count mail '^sendmail -oi -- alice$' $((6 - together))
    expect_count mail "^Subject: hangdog: job $trapped \(trapped\)" $((2 - together))
    expect_no_match err cannot

    local report
    report=$(report_in trapped.out)
    expect_equal "$(stat -c %U:%a "$report")/${report%/*}" alice:600//run/home/alice/.hangdog
    alice hangdog show --format json "$report" >report.json
    expect_valid report.json
    expect_value report.json '[.action, (.job | .name, .queue, .account, .cpus, .nodes)]' \
        "[\"cancelled\",\"trapped\",\"$QUEUE\",\"lab\",$CPUS,1]"
    expect_value "$(grep -l '"name":"trapped"' /run/hangdog/reports/*)" .action cancelled

    local stuck_for=0 drill_cpus=1 core_seconds
    alice "$CANCEL" "$kept"
    await has_running 1 stuck
    await cron_until grep -q "gone.*\"job\":\"$kept\"" /var/lib/hangdog/ledger.jsonl
    expect_waste "$trapped" cancelled "$started $seen" "$due $ended"
    expect_waste "$cured" recovered "$started $seen" "$started $cure"
    expect_waste "$kept" gone "$started $seen" "$ended $EPOCHSECONDS"
    core_seconds=$((stuck_for * CPUS)) stuck_for=0
    CPUS=$drill_cpus expect_waste $drill cancelled "$began $seen" "$began $ended"
    hangdog waste --format json >waste.json
    expect_value waste.json '.rows[] | [.key, .jobs, (.core_hours * 3600 | round)]' \
        "[\"alice\",4,$((core_seconds + stuck_for * drill_cpus))]"
    hangdog waste
}
