# shellcheck shell=bash
# For the tests that score hangdog on tests/corpus.

# The cases that need a package which only --all installs, between bars.
list_large_cases() {
    awk '$1 == "all" { all[$2] } $1 != "all" { other[$2] }
         END { for (name in all) if (!(name in other)) print "\"packages\".*\"" name "\"" }' \
        "$SRCDIR/scripts/packages" >large
    grep -rlf large --include case.json "$SRCDIR/tests/corpus" | awk -F / '{ print $(NF - 1) }' |
        paste -sd '|'
}

# score_corpus [OPTION]...
score_corpus() {
    heavy
    need_root
    # CI replays the cases of large packages, even on a machine that has them.
    if [[ -n ${TEST_CI:-} ]]; then
        "$SRCDIR/tests/corpus/score" "$@" "$HANGDOG" "^(?!($(list_large_cases))\$)"
    else
        "$SRCDIR/tests/corpus/score" "$@" --require-packages "$HANGDOG"
    fi
}
