/* Which standard command a process is, also as one of busybox's or coreutils-single's applets. */
#pragma once

#include <getopt.h>

#include "runtime/runtime.h"

struct command_line {
    string_vec words;
    const char *name; /* "timeout" */
    size_t first;     /* the index of the word after its name; 0 if that was not found */
};

#define MULTICALL_PROGRAMS "busybox|coreutils|toybox"

struct command_line command_line_read(const struct inspection *inspection);
void command_line_clear(struct command_line *line);

struct command_option {
    int code;          /* as getopt_long() returns it: '?' for one that is not understood */
    const char *value; /* in the line, or NULL */
};
typedef VEC(struct command_option) command_option_vec;

/*
 * Adds the options that start at the word `first`, and returns the index of the word after them.
 * `letters` starts with '+'. A long option that is not in `words` is taken to have a value, if one
 * could follow, so the last ones may really be those of the program that the command runs.
 */
size_t command_read_options(const struct command_line *line, size_t first, const char *letters,
                            const struct option *words, command_option_vec *options);

/* Only its name, in the catalog. */
const char *command_name(const struct inspection *inspection);

/* From the environment that it was started with, or NULL. The caller owns it. */
char *command_read_variable(const struct inspection *inspection, const char *name);

/* The time since it started its children, or else itself. */
duration command_age(const struct inspection *inspection);

/*
 * Sets the limit of a process that started its children, or else itself, `length` before it ends
 * them. Of several calls, the one with the soonest limit that has yet to pass counts.
 */
void command_set_limit(const struct inspection *inspection, duration length);
