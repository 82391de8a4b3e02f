/* The calls of R functions that are in progress, from the interpreter's list of contexts. */
#pragma once

#include "runtime/runtime.h"

#define R_FILES "libR.so|R"
#define R_MAX_CALLS (STACK_MAX_FRAMES * 3 / 4) /* the rest is for the native frames */

struct r_calls {
    struct r_call {
        struct frame frame;
        uint64_t context; /* its address, which is mostly in the C frame that made the call */
        uint64_t environment;
        uint64_t srcref;  /* the function's own, or 0 */
    } items[R_MAX_CALLS]; /* innermost first */
    size_t count;
    bool truncated;
};

/* False if the list is not as this reader knows it. */
bool r_calls_read(const struct inspection *inspection, struct r_calls *calls);

/* The address of one of the interpreter's exported variables, or 0. */
uint64_t r_calls_find_variable(const struct inspection *inspection, const char *name);
