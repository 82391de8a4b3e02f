# shellcheck shell=bash
# For the tests of Mono, with whichever `mono` is first in PATH.

# park_mono [OPTION]... PROGRAM [WORD]: starts a build of Parked.cs as $job, and leaves its stacks in
# report.json once all of its threads wait.
park_mono() {
    mono "$@" >output &
    job=$!
    await grep -q ready output
    await has_parked
}

has_parked() {
    "$HANGDOG" stacks --format json "$job" >report.json &&
        jq -e '.stacks as $stacks | .processes[0] | .phase != null
            and all(.threads[]; .wait != null and .stack != null)
            and ([.threads[] | select(.wait.kind == "mutex" or .wait.kind == "join")] | length == 7)
            and ([$stacks[.threads[].stack].frames[].function // ""
                | select(test(":(Wait_internal|Monitor_wait|pause)$"))] | length >= 13)' \
            report.json >/dev/null
}

# The frames of the threads that Parked.cs names, as "THREAD: METHOD FILE:LINE", from report.json or
# from Mono's dump. Wrappers are left out, and so are classes' generic arguments and outer classes,
# which Mono spells in many ways.
read_frames() {
    jq -r '.stacks as $stacks | .processes[0].threads[] | (.runtime_name // .name) as $name
        | $stacks[.stack].frames[] | select(.kind == "managed" and (.function | startswith("(") | not))
        | "\($name): \(.function | sub(".*[:.]"; "")) \(.file // "-"):\(.line // 0)\(.guessed // "")"' \
        report.json | sort --stable --field-separator : --key 1,1
}

dumped_frames() {
    awk '/^"/ { split($0, parts, "\""); name = parts[2] }
        /^  at [^(]/ && !/^  at <unknown>/ {
            method = $2; sub(/.*\./, "", method)
            print name ": " method " " ($NF ~ /Parked.cs:/ ? $NF : "-:0") }' output |
        sort --stable --field-separator : --key 1,1
}

has_true_frames() {
    diff <(dumped_frames) frames >difference
}

# expect_true_mono_frames PROGRAM: every thread's frames and lines are those of Mono's own dump. That
# has lines only under --debug, so a run without it must give the same frames.
expect_true_mono_frames() {
    park_mono --debug "$1"
    read_frames >frames
    expect_match frames '^recursion: Descend /.*/Parked.cs:[0-9]+$'
    kill -QUIT "$job"
    await has_true_frames
    kill -KILL "$job"

    park_mono "$1"
    kill -KILL "$job"
    diff <(grep Parked.cs frames) <(read_frames | grep Parked.cs) || fail "lines need --debug"
    expect_json report.json '.warnings == [] and all(.stacks[]; .complete)'
}

# expect_mono_owners PROGRAM: each wait has the holders that it should, and no others.
expect_mono_owners() {
    park_mono "$1" finalize
    await has_finalizer
    kill -KILL "$job"
    jq -r '.processes[0].threads | (map({key: "\(.tid)", value: (.runtime_name // .name)}) | from_entries) as $names
        | .[] | select(.wait.kind == "mutex" or .wait.kind == "join")
        | [$names["\(.tid)"], .wait.kind, (.wait.object // "" | sub("0x\\w+"; "ADDRESS")),
           (.wait.holders | map($names["\(.)"]) | sort | join(","))] | join("|")' report.json | sort >owners
    diff - owners <<END || fail "wrong owners"
joiner|join||holder
mono|join||holder,joiner
reader|mutex|static constructor of Parking.Settings|initialiser
tries the account|mutex|monitor ADDRESS of Parking.Account|holder
wants the account|mutex|monitor ADDRESS of Parking.Account|holder
wants the device|mutex|Mutex|holder
wants the journal|mutex|monitor of Parking.Job.Journal|holder
END
    expect_json report.json '.processes[0].threads | map({key: (.runtime_name // .name), value: .})
        | from_entries | .["tries the account"].state == "timed" and .["pulse"].daemon
        and (.["holder"].daemon | not) and .["Timer-Scheduler"].role == "service"'
}

# Its method is inherited, so only the object can tell its class.
has_finalizer() {
    has_parked && grep -q '"Finalizer of Parking.Connection"' report.json &&
        managed_names report.json | grep -qx Parking.Resource:Finalize
}
