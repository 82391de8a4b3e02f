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
