/* What a process is working on. It is read only where stacks are shown, and no verdict rests on it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

/* The `file` of a frame in a notebook is this, and then the cell's number. */
#define CELL_PREFIX "cell "

/* What Python and IPython call the code that is in no function. */
#define TOP_LEVELS "<module>|<cell line: *>"

enum file_access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_BOTH,
};

/* An open file that is no part of a program, nor its cache, lock or log. */
struct data_file {
    const char *path; /* in the catalog */
    enum file_access access;
    uint64_t position, size;
};

struct process_input {
    string_vec argv;       /* with secrets masked */
    const char *directory; /* in the catalog; or NULL */
    VEC(struct data_file) files;
};

/* A piece of work that a thread is in, such as a test, a workflow's step or make's target. */
struct assignment {
    const char *text; /* in the catalog: "rule: call, sample=NA002" */
    pid_t child;      /* the process, by its id on its node, that does it for the thread; or 0 */
};
