/* One reading of the files of --progress. It can block for ever, so it is a child's only work. */
#pragma once

#include <limits.h>

#include "act/responder.h"

/* Sums of hashes, which differ between two readings if anything has changed. */
struct progress_marks {
    uint64_t job;    /* of what only the job changes */
    uint64_t shared; /* of what hangdog may change too: its standard error, and directories */
    uint64_t own;    /* differs once hangdog has made or replaced a file of its own */
};

/* What one reading leaves to the next. */
struct progress_path {
    bool has_existed, was_directory;
    bool is_awaited;         /* it is known never to have existed */
    struct file_id latest;   /* the file that last had this name */
    struct file_id replaced; /* one that had it before, and which the job may still write */
};

struct progress_reading {
    struct progress_marks marks;
    duration took;
    size_t missing;       /* how many of the paths do not exist */
    char fault[PATH_MAX]; /* why a change could have been missed, or "" */
    struct progress_path paths[];
};

/* Brings `reading` up to date, and exits. It has an element for each of `paths`. */
_Noreturn void progress_reader_run(struct progress_reading *reading, const string_vec *paths,
                                   const struct act_settings *own, const struct snapshot *snapshot);
