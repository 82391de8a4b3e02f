# Sourced by the tests that use the corpus's traces.
# shellcheck shell=bash source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# looks CASE: its snapshots, one to a line.
looks() {
    xz --decompress --stdout "$SRCDIR/tests/replay/traces/$1.xz"
}

last_look() {
    looks "$1" | tail -n 1
}
