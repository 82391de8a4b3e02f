/*
 * Cron mails all that a run prints. So what goes for several jobs of one owner is printed for the
 * first, and the others are listed at the end. Syslog still has a line for each.
 */
#pragma once

#include "model/report.h"

struct roundup_entry {
    char *user, *words;
    bool is_finding;
    string_vec ids;   /* of the jobs after the first */
    string_vec lines; /* for each, the remark that it would have had, or its report's path */
};

/* All zeroes is an empty one. */
struct roundup {
    VEC(struct roundup_entry) entries;
};

/* Each is true if it has taken over what the caller was about to print. `roundup` may be NULL. */
bool roundup_take_findings(struct roundup *roundup, const struct report *report, const char *path);
bool roundup_take_remark(struct roundup *roundup, const struct report *report, const char *words,
                         const char *line);

/* Findings on standard output, and remarks on standard error. Leaves it empty. */
void roundup_print(struct roundup *roundup);
