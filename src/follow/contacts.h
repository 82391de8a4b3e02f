/* Whether what a followed thread has looked at is the job's own. */
#pragma once

#include "follow/errand.h"
#include "job/job.h"
#include "model/snapshot.h"

struct contact_result {
    bool is_known;            /* not if it has been closed since, or could not be looked into */
    char errand[ERRAND_SIZE]; /* "" if it is the job's own */
};

/* One result for each, which the caller owns. It is done in a child that can be abandoned. */
struct contact_result *contacts_examine(const contact_vec *contacts,
                                        const struct snapshot *snapshot, const struct job *job);
