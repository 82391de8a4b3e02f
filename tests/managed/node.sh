# shellcheck shell=bash
# For the tests of Node, which use the `node` in PATH.

# Sets $job to a process whose main thread and worker are both blocked in JavaScript.
start_parked_node() {
    rm -f want*.json
    mkdir -p node_modules 'my work'
    printf '// Old line ends.\r\nexports.call = function call(f) {\r\n  f();\r\n};\r\n' \
        >node_modules/library.js
    printf 'export function call(f) {\n  f();\n}\n' >'my work/module.mjs'
    node --no-sparkplug --no-opt "$HERE/parked.js" &
    job=$!
    await test -e want.json -a -e want-worker.json
    await all_asleep "$job"
}

# Whether some thread has the frames in this file. V8 makes up some names only as it prints them.
has_script_frames() {
    "$HANGDOG" stacks --no-lines --format json "$job" >report.json
    jq -e --slurpfile want "$1" 'any(.stacks[].frames | map(select(.kind == "managed" and .file));
        map([.file, .line]) == ($want[0] | map([.file, .line]))
        and all([., $want[0]] | transpose[] | select(.[1].file | startswith("node:") | not);
            .[0].function == (.[1].function // "<anonymous>")))' report.json >/dev/null
}

expect_true_node_frames() {
    start_parked_node
    await has_script_frames want.json
    await has_script_frames want-worker.json
    expect_json report.json '.warnings == []'
    expect_json report.json 'all(.stacks[].frames[] | select(.kind == "managed" and .file);
        (.in_runtime // false) == (.file | test("^node:|/node_modules/")))'
    kill "$job"
}

has_keepers() {
    "$HANGDOG" stacks --tree --no-lines --format json "$job" >report.json || (($? == 1))
    jq -r '.processes[0].kept_alive_by[]? | [.kind, .period_s, .function, .line, .port, .child]
        | map(values) | join(" ")' report.json | sort | diff <(sort wanted) - >difference
}

# Sets $job to a script that has ended, but for one of each thing that can keep it alive.
start_finished_node() {
    rm -f wanted
    cat >finished.js <<'END'
const fs = require("fs"), child = require("child_process").spawn("sleep", ["1000"], { stdio: "ignore" });
let turns = 0;
setInterval(function called() {
    if (turns++ == 0)
        fs.writeFileSync("wanted", `interval 0.5 called 3\ninterval 3600 waiting 7\ntimer 3600 <anonymous> 8\n`
            + `server ${server.address().port}\nchild ${child.pid}\nstdin\nwatcher\n`); }, 500);
setInterval(function waiting() {}, 3600e3);
setTimeout(() => {}, 3600e3);
setTimeout(function unreferenced() {}, 3600e3).unref();
clearInterval(setInterval(function cleared() {}, 100));
const server = require("net").createServer().listen(0, "127.0.0.1");
process.stdin.resume();
fs.watch("finished.js");
END
    node finished.js < <(sleep "$TIME_LIMIT") &
    job=$!
    await test -s wanted
}

expect_true_node_keepers() {
    start_finished_node
    await has_keepers
    expect_valid report.json
    kill "$job"
}
