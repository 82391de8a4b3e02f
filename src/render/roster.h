/* The jobs that have a finding among many reports, and what became of each. */
#pragma once

#include "base/labels.h"
#include "model/report.h"

/* From the worst. */
enum fate {
    FATE_FAILED, /* hung, crashed or out of time */
    FATE_SUSPECT,
    FATE_RECOVERED,
    FATES,
};

/* As its latest report has it or, of several nodes, the worst. */
struct roster_job {
    char *id, *name, *user; /* each may be NULL; the name is its scheduler's, or else its command */
    char *host;
    struct timespec time;
    enum verdict verdict;
    enum action action;
    struct recovery recovery;
    uint64_t fingerprint; /* of its first finding */
    enum finding_kind kind;
};

/* All zeroes is an empty one. */
struct roster {
    struct labels runs;          /* a name for each job, however many reports it has */
    VEC(struct roster_job) jobs; /* in the same order */
};

/* `run` names the report's job. A report with no finding can only show that one has recovered. */
void roster_add(struct roster *roster, const char *run, const struct report *report);
void roster_clear(struct roster *roster);

/* Of a run that has been added with a finding. */
const struct roster_job *roster_find(struct roster *roster, const char *run);

enum fate roster_fate(const struct roster_job *job);

/* "hung", "timeout" or "recovered". */
const char *roster_name_state(const struct roster_job *job);
