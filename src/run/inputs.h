/* Whether a command that is run again can be given the same input. Nothing is read or copied. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

/* What the command inherits to read from, and any named pipe among its arguments. */
struct inputs {
    int notices; /* inotify, which tells when a pipe or a terminal is read */
    VEC(struct inherited_input {
        int fd;       /* or -1, for a named pipe */
        off_t offset; /* of a file; or -1 */
        int watch;    /* of anything else; or -1 if its reads cannot be seen */
        int queued;   /* bytes in it, at the start */
        char *name;
    })
    list;
};

/* Before the first try, and before hangdog opens anything itself. */
struct inputs inputs_note(char *const *argv);

/* Puts files back where they were. Returns NULL, or why that is not enough; the caller owns it. */
char *inputs_rewind(const struct inputs *inputs);

void inputs_clear(struct inputs *inputs);
