/* The files of --progress. A child reads them, so that a dead file server holds up only that. */
#pragma once

#include "watch/progress_reader.h"

/* All zeroes but for the first two members, until the first reading. */
struct progress_files {
    const string_vec *paths;
    const struct act_settings *own; /* what hangdog writes is no progress of the job's */

    duration asked_at;
    duration rests_until;            /* a reading that was slow is not repeated at once */
    pid_t reader;                    /* has yet to answer; or 0 */
    struct progress_reading *shared; /* with the reader */
    bool has_marks, has_warned;
    struct progress_marks marks;
};

/* Brings `snapshot->files` up to date, unless there are no paths. */
void progress_files_read(struct progress_files *files, struct snapshot *snapshot,
                         duration patience);

/* The same, just after hangdog has written a report, or to what may be the job's log. */
void progress_files_pass_over_output(struct progress_files *files, struct snapshot *snapshot);

void progress_files_clear(struct progress_files *files);
