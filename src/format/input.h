/*
 * The reports or snapshots in a stream, one at a time. Each may be on one line or on many, under
 * the "node1: " of clush and pdsh or the "0: " of srun --label, and among other programs' messages.
 * NULs, which a crash or the truncation of a log leaves, end a line and any unfinished report.
 */
#pragma once

#include <stdio.h>

#include "format/decode.h"

/* For each report, and for all that are unfinished at once. A stream can be of any length. */
#define INPUT_MAX_MIB 64
#define INPUT_MAX_DEPTH 64
#define INPUT_MAX_SENDERS 4096 /* nodes or tasks that are in the middle of a report at once */

typedef VEC(char) byte_vec;

/* Set the first two or three members, and leave the rest zero. */
struct input {
    FILE *file;
    const struct document *document;
    struct catalog *catalog; /* for all the reports to share; NULL: each has its own */
    size_t line;             /* of the last fault, or else of its report's start */
    char *fault; /* what was wrong after INPUT_FAULT; the line itself after INPUT_MESSAGE */

    byte_vec raw; /* up to the next newline, with no more than two NULs in a row */
    size_t raw_used;
    bool is_utf16;   /* so that its NULs end nothing */
    byte_vec text;   /* the line being read: the part of that up to its next NUL */
    size_t position; /* in it */
    size_t lines_read;
    struct sender *sender; /* whose line it is */
    VEC(struct sender *) senders;
    size_t pending;  /* the bytes of all unfinished reports */
    bool restarting; /* the line ended one report, and is read again as the start of the next */
    bool ended;
};

enum input_result {
    INPUT_REPORT,  /* the caller clears it */
    INPUT_MESSAGE, /* a line that is plainly no part of any report */
    INPUT_FAULT,   /* what follows may still be readable */
    INPUT_END,
};

enum input_result input_next(struct input *input, struct report *report);

/* Leaves the file open. */
void input_clear(struct input *input);
