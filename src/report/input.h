/* The reports in a stream, one at a time: each on one line or on many, and any number of them. */
#pragma once

#include <stdio.h>

#include "model/report.h"

/* For each report. A stream can be of any length. */
#define INPUT_MAX_MIB 64
#define INPUT_MAX_DEPTH 64

/* Set `file`, and leave the rest zero. */
struct input {
    FILE *file;
    size_t line; /* of the last fault, or else of its report's start */
    char *fault; /* what was wrong, after INPUT_FAULT */

    VEC(char) text; /* of the report being read */
    size_t lines_read;
    bool adrift; /* after damage: passing over all up to a line that begins a report */
    bool ended;
};

enum input_result {
    INPUT_REPORT, /* the caller clears it */
    INPUT_FAULT,  /* what follows may still be readable */
    INPUT_END,
};

enum input_result input_next(struct input *input, struct report *report);

/* Leaves the file open. */
void input_clear(struct input *input);
