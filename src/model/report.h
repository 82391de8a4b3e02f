/* What hangdog has to say about one job at one moment: what it saw, and what that means. */
#pragma once

#include "model/actions.h"
#include "model/snapshot.h"

#define REPORT_FORMAT 1

struct report {
    struct snapshot snapshot;
    struct judgement judgement;
    enum action action; /* the latest that has been taken */
};

/* An empty report, with no version, host or time. */
void report_init(struct report *report);
void report_clear(struct report *report);
