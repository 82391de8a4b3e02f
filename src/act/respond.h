/* What is done about a finding: say it, write the report, run the hook, end the job. */
#pragma once

#include "job/job.h"
#include "model/report.h"
#include "os/supervisor.h"

#define ACT_ENDED_STATUS 124 /* as timeout(1) */

struct act_settings {
    const char *report;   /* a file or a directory; NULL for none */
    const char *record;   /* a file for every look; NULL for none */
    const char *on_hang;  /* a shell command, or NULL */
    const char *done_if;  /* the same */
    enum confidence kill; /* the least that ends the job; CONFIDENCE_NONE: nothing does */
    int signal;
    duration kill_after;
    int hang_status;
};

/* The enum privilege_need bits that these settings call for. */
unsigned act_needs(const struct act_settings *settings);

/* A finding that has been announced. */
struct act_memo {
    uint64_t fingerprint;
    enum finding_kind kind;
    enum confidence confidence; /* as last announced; CONFIDENCE_NONE once withdrawn */
    unsigned absences;          /* looks in a row without it */
    bool hooked;
    char *path; /* of its report, which a later announcement rewrites; or NULL */
};

/* What has been done about one job. Set the first three members and zero the rest. */
struct actor {
    const struct act_settings *settings;
    const struct job *job;
    const struct supervisor *supervisor; /* may be NULL for act_record() and act_save() */

    VEC(struct act_memo) memos;
    bool saved;       /* a report of the latest look has been attempted */
    int record_error; /* of the last append */
};

enum act_voice {
    ACT_ALOUD,  /* findings go to standard error */
    ACT_SILENT, /* the caller is about to print them */
};

enum act_result {
    ACT_WATCH_ON,
    ACT_LOOK_AGAIN, /* a hook has run, and may have changed things: no kill without a new look */
    ACT_ENDED,      /* the guard's notes have the exit status for `run` */
};

/* Call it after every look. It appends the look to the record, if there is one. */
void act_record(struct actor *actor, const struct report *report);

/* Announces what is new in this look, withdraws what has passed, and ends the job if it should. */
enum act_result act_on_findings(struct actor *actor, const struct report *report,
                                enum act_voice voice);

/* Prints the findings on standard error. */
void act_say_findings(const struct report *report);

/* Writes this look's report, unless that is done. A failure is only a message. */
void act_save(struct actor *actor, const struct report *report);

void act_clear(struct actor *actor);
