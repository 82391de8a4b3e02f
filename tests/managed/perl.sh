# shellcheck shell=bash
# For the tests of Perl, which use the `perl` in PATH.

# Sets $job to a process whose threads all sleep in Perl's code.
start_parked_perl() {
    rm -f want want-thread
    perl "$HERE/parked.pl" &
    job=$!
    await test -e want
    await all_asleep "$job"
}

# perl_frames FILTER: the frames of those threads, as parked.pl writes them.
perl_frames() {
    jq -r ".stacks[.processes[0].threads[] | select($1).stack].frames[]"'
        | select(.kind == "managed") | "\(.function) \(.file):\(.line // 0)"' report.json
}

expect_true_perl_frames() {
    start_parked_perl
    "$HANGDOG" stacks --no-lines --format json "$job" >report.json
    kill "$job"
    diff want <(perl_frames ".tid == $job") || fail "the frames are not those of caller()"
    [[ ! -e want-thread ]] || diff want-thread <(perl_frames ".tid != $job") ||
        fail "the thread's frames are not those of caller()"
    expect_json report.json '.warnings == [] and .processes[0].runtime == "perl"'
    expect_json report.json 'all(.stacks[].frames[] | select(.kind == "managed" and .line);
        (.in_runtime // false) == (.file | endswith("parked.pl") | not))'
}
