AC_PREREQ([2.69])
AC_INIT([hangdog], [0.3.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install pkgconf])])
PKG_PROG_PKG_CONFIG

# Ask the compiler, as CFLAGS can change its target. Each processor has a src/sample/arch-NAME.c.
AC_CHECK_DECL([__x86_64__], [arch=x86_64],
    [AC_CHECK_DECL([__AARCH64EL__], [arch=aarch64], [arch=unknown])])
AC_CHECK_DECL([__LP64__], [], [arch=unknown])
AS_IF([test "$arch" = unknown],
    [AC_MSG_ERROR([hangdog runs only on 64-bit x86-64 and little-endian aarch64])])
AM_CONDITIONAL([ARCH_AARCH64], [test "$arch" = aarch64])

# HANGDOG_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HANGDOG_MISSING],
    [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)])])

# HANGDOG_LIBRARY(VARIABLE, MODULES, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HANGDOG_LIBRARY], [PKG_CHECK_MODULES([$1], [$2], [], [HANGDOG_MISSING([$2], [$3], [$4])])])

HANGDOG_LIBRARY([UNWIND], [libunwind-ptrace libunwind-generic], [libunwind-dev], [libunwind-devel])
# libelf's package brings zlib, which hangdog calls too.
HANGDOG_LIBRARY([DW], [libdw libelf zlib], [libdw-dev], [elfutils-devel])
HANGDOG_LIBRARY([CJSON], [libcjson], [libcjson-dev], [cjson-devel])
HANGDOG_LIBRARY([INIH], [inih], [libinih-dev], [inih-devel])
HANGDOG_LIBRARY([CAP], [libcap], [libcap-dev], [libcap-devel])
HANGDOG_LIBRARY([CURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
AC_CHECK_PROG([INFOCMP], [infocmp], [infocmp])
AS_IF([test -z "$INFOCMP"], [HANGDOG_MISSING([infocmp], [ncurses-bin], [ncurses])])

# Debian's inih has its limits as variables. Others' lines end at 200 bytes.
AC_CHECK_DECLS([ini_max_line], [], [], [#include <ini.h>])

# Before glibc 2.34 this is in a library of its own.
AC_SEARCH_LIBS([timer_create], [rt])

# libiberty has no pkg-config file, and distributions disagree on where its headers go.
AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])],
    [HANGDOG_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangle_h=yes; break], [],
    [#define HAVE_DECL_BASENAME 1])
AS_IF([test "$have_demangle_h" != yes],
    [HANGDOG_MISSING([demangle.h], [libiberty-dev], [binutils-devel])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wpointer-arith \
-Wimplicit-fallthrough"
dnl gcc 8 warns of a designated initializer that ends with another initializer.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#pragma GCC diagnostic error "-Wmissing-field-initializers"
struct pair { const int *first, *second; };
struct pair make(void) { return (struct pair){ .first = (const int[]){ 1, 2 } }; }
]])], [], [WARN_CFLAGS="$WARN_CFLAGS -Wno-missing-field-initializers"])
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
