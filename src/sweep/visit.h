/* One job in one sweep: which looks it gets. */
#pragma once

#include "act/outbox.h"
#include "act/roundup.h"
#include "act/trial.h"
#include "sweep/sweep.h"

/* What the visits of one sweep share. */
struct visits {
    const struct sweep_settings *settings;
    struct watch_settings watch;
    enum format format;
    const char *state_dir;
    struct node_jobs *node;
    const struct supervisor *supervisor;
    struct idle_workers idle_workers;
    struct control control;
    struct outbox outbox;
    struct roundup roundup;
    uint64_t rules_mark;
    struct trial trial;
    int *ends; /* of jobs so far, in memory that outlasts a watcher */

    watched_vec jobs;
    size_t examined;
    duration examining; /* what that took */
    int save_error;
    bool knows_guests;  /* the node's `guests` has the leader of each component too */
    bool has_undecided; /* a job's section of the policy is not known */
};

struct watched *visits_add(struct visits *visits, const struct node_job *entry);
void visits_clear(struct visits *visits);

/* The `next` of a sweep's loop. It loads the job's state first, and saves it last. */
enum depth visit_next(struct watched *watched);

/* After the loop: sends the mail that has been held, and lists the jobs that were not printed. */
void visits_post(struct visits *visits);

/* Instead of any look: leaves the job with the verdict `unknown`. */
void visit_pass_over(struct watched *watched);

/* Whether this sweep has read the job's waits and stacks. */
bool visit_has_examined(const struct watched *watched);
