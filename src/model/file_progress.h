/* What is known of the files by which the user measures a job's progress (--progress). */
#pragma once

#include "base/duration.h"
#include "model/place.h"

/* Times are on the watch's clock. */
struct file_progress {
    char *paths;         /* as one text; NULL if there are no such files */
    duration changed_at; /* 0 if no change has been seen */
    duration read_at;    /* when all were last read */
    char *fault;         /* why that has since failed, or NULL */
    bool are_missing;    /* none of them exists */

    /* Once they are overdue: where each thread was in most samples, the busiest first. */
    unsigned samples;
    place_vec places;
};

void file_progress_forget_places(struct file_progress *files);
void file_progress_clear(struct file_progress *files);
