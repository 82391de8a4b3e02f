/* Running another program, with no shell and with a time limit, and taking what it prints. */
#pragma once

#include <stdbool.h>

#include "base/duration.h"

#define PROGRAM_LIMIT (10 * SECOND)

#define PROGRAM_IS_MISSING "it is not on PATH" /* ends the `failure` of such a one */

struct program {
    const char *const *argv; /* sought on PATH, and then where systems keep their commands */
    const char *input;       /* NULL for none */
    const char *unset;       /* patterns for the variables that it must not inherit, or NULL */
    const char *kept;        /* patterns for those that it inherits all the same, or NULL */
    const char *set;         /* NAME=VALUE, or NULL */
    duration limit;          /* 0 for PROGRAM_LIMIT */
};

struct program_result {
    char *output; /* never NULL */
    size_t output_size;
    char *failure; /* "scancel exited with status 1: its first complaint", or NULL */
    bool timed_out;
};

struct program_result program_run(const struct program *program);

/* In a child whose standard streams are ready: closes all else, and becomes the program. */
_Noreturn void program_execute(const struct program *program);

void program_result_clear(struct program_result *result);

/*
 * For a hangdog whose environment may be a job's, as an epilog's is. Where it is privileged, these
 * trust only what belongs to root, and what no other user can write or replace.
 */

/* The path of the first such program, or NULL; `refusal` then names any other. Free both. */
char *program_find(const char *name, char **refusal);

/* Leaves only the trusted directories of PATH and LD_LIBRARY_PATH in the environment. */
void program_distrust_environment(void);
