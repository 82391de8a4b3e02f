# shellcheck shell=bash
# For the tests that score hangdog on tests/corpus.

# score_corpus [OPTION]...
score_corpus() {
    heavy
    need_root
    # Only --all installs the largest packages. CI replays the cases that need them.
    [[ -n ${TEST_CI:-} ]] || set -- "$@" --require-packages
    "$SRCDIR/tests/corpus/score" "$@" "$HANGDOG"
}
