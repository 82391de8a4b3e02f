/* Following the site's policy for jobs on other hosts, of which only the scheduler is believed. */
#pragma once

#include "act/outbox.h"
#include "act/roundup.h"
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
    struct outbox outbox;
    struct roundup roundup;
    VEC(struct overseen *) mailed; /* the jobs that have a letter in the outbox */
    int ends;
    bool is_incomplete; /* some job could not be treated as the policy says */
};

/* In place of gather_judge(): judges the job by its policy, and responds. */
void oversee_job(struct overseer *overseer, struct gathered_job *job);

/* Sends the mail, removes old files, and clears it. The jobs must have lasted until then. */
void oversee_finish(struct overseer *overseer);
