# shellcheck shell=bash
# For the tests of Ruby, which use the `ruby` in PATH.

# Sets $job to a process whose threads all sleep in Ruby's code.
start_parked_ruby() {
    rm -f want.json
    ruby "$HERE/parked.rb" &
    job=$!
    await test -e want.json
    await all_asleep "$job"
}

has_ruby_waits() {
    "$HANGDOG" stacks --no-lines --format json "$job" >report.json &&
        jq -e '[.stacks[.processes[0].threads[].stack] | select(any(.frames[]; .kind == "managed"))]
            | length == 11' report.json >/dev/null
}

expect_true_ruby_frames() {
    start_parked_ruby
    await has_ruby_waits

    # Before 3.4 Ruby names no class, and makes `rescue` a call. Then it hides its built-in files.
    local plain='def plain: if $old then sub("(?<in> |^)[A-Z][\\w:]*[#.]"; .in) else . end;
        def shown: reduce .[] as $next ([]; if .[-1][0] // "" | startswith("rescue in")
            then .[-1][0] = $next[0] else . + [$next] end) | map(.[0] |= plain);
        def hide: . as $all | [range(length) as $i | $all[$i]
            | .[1:] = first($all[$i:][] | select(.[1] | startswith("<internal:") | not))[1:]];'
    local old
    old=$(ruby -e 'p((RUBY_VERSION.split(".").map(&:to_i) <=> [3, 4]) < 0)')
    jq -c --argjson old "$old" "$plain"'[.[] | hide | shown] | sort[][]' want.json >want
    jq -c --argjson old "$old" "$plain"'[.stacks[.processes[0].threads[].stack].frames
        | map(select(.kind == "managed") | [.function, .file, .line]) | select(length > 0)
        | hide | shown] | sort[][]' report.json >got
    diff want got || fail "$(ruby -v): the frames are not those of Thread#backtrace"

    expect_json report.json 'any(.processes[0].threads[]; .wait.kind == "pipe_write")'
    expect_json report.json '.warnings == [] and .processes[0].runtime == "ruby"'
    expect_json report.json '[.stacks[].frames[] | select(.kind == "managed")]
        | all(.[] | select(.file | test("timeout.rb|^<")); .in_runtime)
        and (map(select(.in_runtime | not).function)
            | contains(["block (2 levels) in Depot::Shelf#take", "Depot::Shelf.größe"]))'
    expect_json report.json '.processes[0].threads | map(select(.wait.kind == "sleep").tid) as $owner
        | map(.wait | select(.kind == "mutex" or .kind == "join") | [.kind, .holders]) | sort
        == [["join", $owner], ["mutex", $owner], ["mutex", $owner]]'
}
