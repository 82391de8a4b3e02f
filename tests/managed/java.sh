# shellcheck shell=bash
# For the tests of HotSpot. They use whichever JDK is first in PATH.

# start_java CLASS [OPTION]...: sets $job, once the program in CLASS.java is ready.
start_java() {
    [[ -e $1.class ]] || javac -d . "$HERE/$1.java"
    : >java.out
    java -Xmx64m -Xbatch -XX:CompileCommand=quiet \
        -XX:CompileCommand=dontinline,java.util.concurrent.Semaphore::acquireUninterruptibly \
        -XX:CompileCommand=exclude,Parked::main "${@:2}" "$1" >java.out &
    job=$!
    await grep -q ^ready java.out
}

stop_java() {
    kill -KILL "$job"
    wait "$job" 2>/dev/null || true
}

# A thread's state in Java changes a little before it sleeps, and not at all for an initialiser.
read_once_parked() {
    "$HANGDOG" stacks --format json --no-lines "$job" >report.json
    jq -e '.stacks as $stacks | [.processes[0].threads[] | select(.wait and .stack)
        | select(any($stacks[.stack].frames[]; .kind == "managed" and
            (.function | test("Unsafe.park|Object.wait|Thread.sleep"))) or .wait.kind == "mutex")
        | .runtime_name // "" | split(" ")[0]] as $parked
        | ["main", "compiled", "deoptimised", "notified", "owner", "enterer", "caller", "locker",
           "writer", "trier", "joiner", "sleeper", "endless", "initialiser", "user"] - $parked == []
        ' report.json >/dev/null
}

# Lines of "THREAD DEPTH METHOD:LINE", without the classes that each JVM names in its own way.
number_frames() {
    grep -Ev '\$\$Lambda|LambdaForm\$' | awk -F '\t' '{ print $1, ++depth[$1], $2 }' | LC_ALL=C sort
}

expect_frames_of_jstack() {
    jq -r '.stacks as $stacks | .processes[0].threads[] | select(.stack) | .runtime_name as $name
        | $stacks[.stack].frames[] | select(.kind == "managed")
        | "\($name | split(" ")[0])\t\(.function):\(.line // "")"' report.json | number_frames >got
    jstack "$job" | sed -En '/^Found .* deadlock/q; s/^"([^" ]*).*/\1/; T frame; h; d
        :frame; s/^\tat ([^(]*)\([^:]*:?([0-9]*)\)$/\1:\2/; T; G; s/(.*)\n(.*)/\2\t\1/p' |
        number_frames >want
    expect_match want '^user 1 Parked\.lambda'
    diff want got || fail "the frames are not jstack's"
    expect_json report.json '.warnings == [] and all(.stacks[]; .complete)'
}

expect_inlined_frames() {
    expect_json report.json '[.stacks[].frames[] | select(.inlined) | .function]
        | index("Parked.twig") != null'
}

# Lines of "THREAD: KIND, OBJECT, OWNER".
expect_owners_of_parked() {
    jq -r '.processes[0].threads | (map({key: "\(.tid)", value: .runtime_name}) | from_entries) as $names
        | .[] | select(.wait.object // "" | test("^[A-Za-z]"))
        | "\(.runtime_name): \(.wait.kind), \(.wait.object), \($names["\(.wait.holders[0])"])"' report.json |
        LC_ALL=C sort >got
    diff - got <<'EOF' || fail "wrong owners"
caller: mutex, monitor of class Parked, owner
enterer: mutex, monitor of java.lang.Object, owner
joiner: join, thread "owner", owner
locker: mutex, ReentrantLock, owner
notified: mutex, monitor of java.lang.Object, owner
trier: mutex, ReentrantLock, owner
user: mutex, initialisation of class Parked$Codec, initialiser
writer: mutex, ReentrantReadWriteLock, owner
EOF
}

# expect_parked_is_read [OPTION]...: leaves the job running, and its stacks in report.json.
expect_parked_is_read() {
    start_java Parked "$@"
    await read_once_parked
    expect_frames_of_jstack
    expect_owners_of_parked
    expect_json report.json '[.processes[0].threads[] | {key: "\(.runtime_name)", value: .}]
        | from_entries | .owner.daemon != true and .joiner.daemon and .enterer.state == "parked"
        and .trier.state == "timed" and .["sleeper é世💤"].state == "timed"
        and .endless.state == "parked"'
    "$HANGDOG" stacks --own "$job" | grep '^ *#' >own
    expect_match own ' Parked\.main at Parked\.java:[0-9]+'
    expect_equal "$(grep -v '^ *#[0-9]* *Parked' own)" ""
}

expect_true_java_locals() {
    javac -d . -g -parameters "$HERE/Locals.java"
    catch report.json --locals -- java -Xmx32m Locals NA002
    jq -r '.stacks[].frames[].locals // empty' report.json | LC_ALL=C sort >got
    diff - got <<'EOF' || fail "wrong variables"
args=['NA002']
file='reads/NA002.bam'
name='NA002.bam'
nothing=null
offset=1099511627776
password=***
quiet=true
ratio=0.1
round=-3
this=<Locals>
EOF
}
