# shellcheck shell=bash
# For the tests that score hangdog on tests/corpus.

# The cases that hangdog must get right: a Python regular expression.
CORPUS_CASES='^(?!hung-c-fcntl-lock-cycle$).*-(mono|c|cxx|musl)-'

# score_corpus [OPTION]...
score_corpus() {
    heavy
    need_root
    "$SRCDIR/tests/corpus/score" "$@" "$HANGDOG" "$CORPUS_CASES"
}
