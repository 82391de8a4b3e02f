/* The files of --progress. A child reads them, so that a dead file server holds up only that. */
#pragma once

#include "act/responder.h"

struct progress_marks {
    uint64_t output; /* of hangdog's own standard error, if that is among them */
    uint64_t others;
};

/* All zeroes but for the first two members, until the first reading. */
struct progress_files {
    const string_vec *paths;
    const struct act_settings *own; /* what hangdog writes is no progress of the job's */

    duration asked_at;
    pid_t reader;                    /* has yet to answer; or 0 */
    struct progress_reading *shared; /* with the reader */
    bool has_marks;
    struct progress_marks marks;
};

/* Brings `snapshot->files` up to date, unless there are no paths. */
void progress_files_read(struct progress_files *files, struct snapshot *snapshot);

/* The same, just after hangdog has written to its standard error, which may be the job's log. */
void progress_files_pass_over_output(struct progress_files *files, struct snapshot *snapshot);

void progress_files_clear(struct progress_files *files);
