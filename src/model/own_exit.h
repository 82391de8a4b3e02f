/* What a process that is stuck in its exit would leave with, and without. */
#pragma once

#include <stdbool.h>

#define NO_EXIT_STATUS (-1)

/* It is read only by the look that comes just before the process is to be finished. */
struct own_exit {
    bool was_read;
    int status;            /* or NO_EXIT_STATUS */
    bool has_failed;       /* whatever its status is, something says that it is not 0 */
    const char *unwritten; /* in the catalog: why output might be lost, as a clause; or NULL */
};

#define OWN_EXIT_UNREAD ((struct own_exit){ .status = NO_EXIT_STATUS })
