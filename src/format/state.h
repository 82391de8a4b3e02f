/* What sweeps remember of one job: a JSON file that is named for the boot and the job's root. */
#pragma once

#include "watch/look.h"

#define STATE_FORMAT 1

/* What has been done about a finding. */
struct finding_record {
    uint64_t fingerprint;
    enum confidence announced; /* saved and logged */
    enum confidence printed;   /* as text: a monitor's sweep must not use up cron's news */
    bool spared;               /* it has been said that the job is not killed for it */
    bool hooked, killed;
};

/* Times are on the watch's clock. All zeroes is a job that has not been met. */
struct sweep_state {
    duration examined_at; /* when its waits were last read, and `verdict` reached */
    duration patience;    /* that they were judged with */
    duration wished;      /* the patience that the job then asked for */
    enum verdict verdict;
    bool told_blind; /* it has been printed that the job cannot be read */
    VEC(struct finding_record) memos;
    char *report_path; /* or NULL */
};

/* The caller owns the result. */
char *state_path(const char *directory, const struct job *job);

/*
 * Fills the dossier, and gives a new watch its counters, clock, job and findings. False if there is
 * nothing to load; a damaged file is then set aside, with a warning.
 */
bool state_load(const char *path, struct sweep_state *state, struct watch *watch);

bool state_save(const char *path, const struct sweep_state *state, struct watch *watch);

/* Removes the files of jobs that have ended. */
void state_prune(const char *directory);

void state_clear(struct sweep_state *state);
