/* A log with the older files that logrotate has made of it, compressed or not. */
#pragma once

#include <stdio.h>

#include "base/vec.h"

/* The paths of PATH.1, PATH.2.gz, PATH-20260131.xz and the like. The caller clears the result. */
string_vec rotated_list(const char *path);

/*
 * A stream of the file's plain content; "-" is standard input. It knows gzip by the content, and
 * xz, bzip2 and zstd by the name. NULL, with errno and what went wrong, which the caller owns.
 */
FILE *rotated_open(const char *path, char **failure);
