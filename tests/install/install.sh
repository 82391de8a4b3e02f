# shellcheck shell=bash
# What the tests of installing share. Each builds in a copy of its own, never in $BUILDDIR.

TIME_LIMIT=900
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

only_with_all
need git autoreconf
[[ -e $SRCDIR/.git ]] || skip "needs a git checkout"

# The suite's own settings must not reach the tests that a package's build runs.
unset TESTS TEST_LOGS TEST_BUILDDIR TEST_SRCDIR

VERSION=$(sed -n 's/^AC_INIT(\[hangdog\], \[\([^]]*\)\].*/\1/p' "$SRCDIR/configure.ac")
readonly VERSION TARBALL=$SCRATCH/hangdog-$VERSION.tar.gz

# quietly COMMAND [ARG]...: shows the end of its output only if it fails.
quietly() {
    "$@" >"$SCRATCH/log" 2>&1 && return
    { grep -B 15 '^FAIL' "$SCRATCH/log" || true; tail -n 60 "$SCRATCH/log"; } >"$SCRATCH/log.end"
    fail_showing "$SCRATCH/log.end" "failed: $*"
}

# make_clone FOLDER: what a clone would hold if the present changes were committed.
make_clone() {
    mkdir "$1"
    git -c safe.directory="$SRCDIR" -C "$SRCDIR" ls-files -z >"$SCRATCH/tracked"
    tar -C "$SRCDIR" --null --files-from "$SCRATCH/tracked" -c | tar -C "$1" --no-same-owner -x
}

make_tarball() {
    make_clone clone
    quietly sh -ec 'cd clone; autoreconf --install; ./configure; make dist'
    mv "clone/${TARBALL##*/}" "$TARBALL"
    rm -rf clone
}

# All that `make install` puts under its prefix.
wanted_files() {
    local page
    for page in "$SRCDIR"/man/*.[1-8]; do
        echo "share/man/man${page##*.}/${page##*/}"
    done
    (cd "$SRCDIR" && printf 'share/hangdog/%s\n' rules/*.rules)
    printf '%s\n' bin/hangdog libexec/hangdog/{hook,settings,starter} \
        share/bash-completion/completions/hangdog share/hangdog/report.schema.json \
        share/hangdog/cluster/{gridengine-{epilog,starter,terminate}.conf,hooks.conf} \
        share/hangdog/cluster/{logrotate,slurm-hooks}.conf \
        share/hangdog/cluster/{hangdog-sweep.{service,timer},nhc.conf,policy.conf,sweep.cron}
}

# expect_installed ROOT PREFIX: ROOT/PREFIX holds a whole, working hangdog, which is made for PREFIX.
expect_installed() {
    local root=$1 prefix=$2 top=$1$2 path
    diff <(wanted_files | sort) <(find "$top" ! -type d ! -path "$top/share/doc/*" \
        ! -path "$top/share/licenses/*" ! -path "$top/lib/.build-id/*" -printf '%P\n' |
        sed 's/\.gz$//' | sort) >differences || fail_showing differences "not the files wanted"

    expect_equal "$("$top/bin/hangdog" --version)" "hangdog $VERSION"
    expect_status 124 "$top/bin/hangdog" run --kill --interval 0.1 --patience 1 \
        --report report.json -- flock lock flock lock true
    expect_valid report.json
    expect_value report.json .verdict hung
    cmp "$SRCDIR/data/report.schema.json" "$top/share/hangdog/report.schema.json"

    "$top/bin/hangdog" show --format html report.json >page.html
    expect_match page.html '<style>'

    expect_equal "$(bash -c '. "$1/share/bash-completion/completions/hangdog"
        COMP_WORDS=(hangdog sw) COMP_CWORD=1
        _hangdog "$1/bin/hangdog" sw hangdog
        echo "${COMPREPLY[*]}"' - "$top")" sweep

    # Each of our programs that the cluster's files name is there.
    cat "$top"/libexec/hangdog/{hook,starter} "$top"/share/hangdog/cluster/* >cluster-files
    expect_no_match cluster-files '@[a-z]+dir@|\$\{(exec_)?prefix\}'
    expect_equal "$(grep -Eo "/[^ '=]*(bin/hangdog|libexec/[a-z/]*)" cluster-files | sort -u)" \
        "$(printf '%s\n' "$prefix"/{bin/hangdog,libexec/hangdog/{hook,settings,starter}})"
    for path in hook settings starter; do
        [[ -x $root$prefix/libexec/hangdog/$path ]] || fail "$path is not executable"
    done
}

# expect_unpacked_package ROOT: it has nothing outside /usr, so no cron entry and no enabled unit.
expect_unpacked_package() {
    expect_equal "$(ls -A "$1")" usr
    expect_installed "$1" /usr
    expect_match "$1/usr/libexec/hangdog/hook" "'/etc/hangdog/hooks.conf'"
    expect_equal "$(find "$1" -name admin.md | wc -l)" 1
}

# install_and_uninstall TREE[/BUILD]: which has been configured for $SCRATCH/prefix.
install_and_uninstall() {
    quietly make -C "$1" install
    mv "${1%%/*}" out-of-reach
    expect_installed '' "$SCRATCH/prefix"
    mv out-of-reach "${1%%/*}"

    quietly make -C "$1" uninstall
    expect_equal "$(find prefix ! -type d -o -name '*hangdog*')" ''
}
