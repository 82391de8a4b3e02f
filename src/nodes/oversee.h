/* Following the site's policy for jobs on other hosts, of which only the scheduler is believed. */
#pragma once

#include "act/responder.h"
#include "act/trial.h"
#include "nodes/gather.h"

/* Set the members down to `trial`, and leave the rest zero. */
struct overseer {
    const struct site_policy *site;
    enum audience audience;
    const char *state_dir, *reports; /* private directories; the caller holds the first's lock */
    bool only_reports;               /* whatever the policy says */
    bool is_verbose;
    struct trial trial;

    struct control control;
    int ends;
    bool is_incomplete; /* some job could not be treated as the policy says */
};

/* In place of gather_judge(): judges the job by its policy, and responds. */
void oversee_job(struct overseer *overseer, struct gathered_job *job);

/* Removes old files, and clears it. */
void oversee_finish(struct overseer *overseer);
