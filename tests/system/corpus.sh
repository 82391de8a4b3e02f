# shellcheck shell=bash
# For the tests that score hangdog on tests/corpus.

# score_corpus [OPTION]...
score_corpus() {
    heavy
    need_root
    "$SRCDIR/tests/corpus/score" "$@" "$HANGDOG"
}
