# shellcheck shell=bash
# For the tests that let hangdog look at a job for a while, and count its looks in a --record file.

# has_looks FILE COUNT
has_looks() {
    [[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# await_more_looks FILE COUNT
await_more_looks() {
    await has_looks "$1" 1
    await has_looks "$1" $(($(wc -l <"$1") + $2))
}

# expect_no_finding FILE
expect_no_finding() {
    expect_json "$1" '.findings == []'
}
