/* The words in which a job's owner is told. A job's text is cleaned in all of them. */
#pragma once

#include "model/policy.h"
#include "model/report.h"

#define MESSAGE_KEPT "is kept"

struct message_facts {
    const struct report *report;
    const struct finding *finding; /* NULL: the job is kept, if ACTION_SPARED, or has recovered */
    enum action action;
    const struct policy *policy;
    enum action ending;      /* ACTION_WARNED: what the grace leads to, or ACTION_NONE */
    bool is_secret;          /* its owner may not see what was read from it */
    const char *how_to_keep; /* a command, or NULL */
    const char *report_path; /* that its owner can read, or NULL */
    const char *aftermath;   /* a line on what else the end affects, or NULL */
};

struct message {
    char *subject; /* ASCII, fit for a mail header */
    char *line;    /* for the scheduler's record */
    char *text;    /* whole lines */
};

struct message message_compose(const struct message_facts *facts);
void message_clear(struct message *message);

/* One line, on a job that its scheduler kills. The path may be NULL. The caller owns the result. */
char *message_of_termination(const struct report *report, const char *report_path);
