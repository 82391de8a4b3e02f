# One non-recursive build. Each folder lists its own files in a Makemodule.am.

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -DSYSCONFDIR='"$(sysconfdir)"' \
	$(UNWIND_CFLAGS) $(DW_CFLAGS) $(CJSON_CFLAGS) $(INIH_CFLAGS) $(CAP_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARN_CFLAGS)
ARFLAGS = cr

bin_PROGRAMS = hangdog
hangdog_SOURCES = src/cli/main.c
# Binding at once is cheaper than binding again in each process that is forked.
hangdog_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,now
hangdog_LDADD = libhangdog.a \
	$(UNWIND_LIBS) $(DW_LIBS) $(CJSON_LIBS) $(INIH_LIBS) $(CAP_LIBS) $(CURSES_LIBS) $(IBERTY_LIBS)

# Everything but main(), so that the unit tests can link against it.
noinst_LIBRARIES = libhangdog.a
libhangdog_a_SOURCES =

BUILT_SOURCES =
check_PROGRAMS =
CLEANFILES =
dist_man_MANS =
dist_pkgdata_DATA =
EXTRA_DIST = .clang-format .clang-tidy .shellcheckrc docs scripts hangdog.spec
TESTS =

include src/act/Makemodule.am
include src/base/Makemodule.am
include src/cli/Makemodule.am
include src/device/Makemodule.am
include src/epilog/Makemodule.am
include src/follow/Makemodule.am
include src/format/Makemodule.am
include src/job/Makemodule.am
include src/judge/Makemodule.am
include src/model/Makemodule.am
include src/nodes/Makemodule.am
include src/os/Makemodule.am
include src/render/Makemodule.am
include src/rules/Makemodule.am
include src/run/Makemodule.am
include src/runtime/Makemodule.am
include src/sample/Makemodule.am
include src/sampler/Makemodule.am
include src/sched/Makemodule.am
include src/stack/Makemodule.am
include src/sweep/Makemodule.am
include src/top/Makemodule.am
include src/wait/Makemodule.am
include src/watch/Makemodule.am
include src/worker/Makemodule.am
include cluster/hooks.am
include cluster/sweep.am
include man/Makemodule.am
include rules/Makemodule.am
include tests/Makemodule.am

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = data/completions/hangdog

# Named one by one, as building the package leaves its products in debian/.
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/docs debian/postrm \
	debian/rules debian/source/format debian/source/lintian-overrides debian/source/options

# What a package's build runs: these tests need nothing that the build itself does not.
.PHONY: check-unit
check-unit:
	$(MAKE) $(AM_MAKEFLAGS) check check_PROGRAMS='$(UNIT_TESTS)' TESTS='$(UNIT_TESTS)'

# A second build, in asan/, for scripts/test --sanitize and for the fuzzers. The programs that the
# tests watch stay unsanitized, as the sanitizers would change their waits and stacks.
SANITIZED_CFLAGS = -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
.PHONY: sanitized
sanitized:
	$(MKDIR_P) asan
	cd asan && { test -e Makefile || \
		'$(abs_srcdir)/configure' --quiet CC=clang CFLAGS='$(SANITIZED_CFLAGS)'; }
	$(MAKE) $(AM_MAKEFLAGS) -C asan WARN_CFLAGS= all
	$(MAKE) $(AM_MAKEFLAGS) -C asan WARN_CFLAGS= tests/managed/hangdog-damaged

# Automake leaves every folder, even those that are hangdog's alone.
uninstall-hook:
	for folder in '$(pkgdatadir)/cluster' '$(rulesdir)' '$(pkgdatadir)' '$(pkglibexecdir)'; do \
		test ! -d "$(DESTDIR)$$folder" || \
			rmdir --ignore-fail-on-non-empty "$(DESTDIR)$$folder" || exit; \
	done
