/* What the files of this folder share: on whose behalf they act, and what they have done. */
#pragma once

#include "model/actions.h"
#include "model/policy.h"
#include "model/report.h"
#include "os/supervisor.h"
#include "sched/control.h"
#include "sched/node_jobs.h"

#define UNKNOWN_LOOKS 3 /* in a row, after which a job counts as unreadable */

/* Paths and shell commands. NULL: none. */
struct act_settings {
    const char *report;    /* a file or a directory */
    const char *record;    /* a file for the report of every look */
    const char *snapshots; /* a file for the snapshot of every look */
    const char *on_hang, *done_if;
    int hang_status;
    bool is_verbose;    /* findings are printed with all their evidence and stacks */
    bool is_private;    /* `report` is a directory that only hangdog's user can write */
    bool is_with_state; /* it is inside a directory that the watcher itself writes in anyway */
};

/* Who is told of findings, and how. */
enum audience {
    AUDIENCE_USER,      /* standard error, which may be the job's too */
    AUDIENCE_CALLER,    /* the same, but the caller is about to print the findings itself */
    AUDIENCE_CRON,      /* syslog, and each finding once on standard output */
    AUDIENCE_MONITOR,   /* syslog alone */
    AUDIENCE_SCHEDULER, /* a line in its log, and the findings in the job's output */
};

struct tracer;

/* For one job. The members down to `exemption` are the caller's to set. */
struct responder {
    struct act_settings settings;
    enum audience audience;
    const struct policy *policy;
    const struct supervisor *supervisor; /* NULL on a thread that it does not time */
    const struct job *job;               /* what signals end; NULL if it is on other hosts */
    struct control *control; /* NULL: its owner is not told, and its scheduler is not asked */
    uid_t owner;             /* the job's, if that may be another user */
    duration age;            /* of the look, if that was made elsewhere */
    int *ends;               /* counts the jobs that this run has ended; NULL if it has only one */
    struct outbox *outbox;   /* holds mail until the run's end; NULL: it is sent at once */
    struct roundup *roundup; /* the same for what cron mails to root */
    void (*let_go)(void *tracer); /* if not NULL, frees the job for a hook or guard to trace */
    void *tracer;
    const char *(*force_exit)(struct tracer *, const struct process *, int status); /* or NULL */
    struct tracer *crash_tracer;                                                    /* for that */
    enum wish wish;        /* HANGDOG_FINISH, in its environment */
    const char *opt_out;   /* as `exemption`, for a policy that heeds the job */
    const char *exemption; /* why the job is not to be ended, or NULL */

    struct actions done;
    struct job_record record; /* what its scheduler last said */
    bool keep_is_unread;      /* the server of the file that would keep the job did not answer */
    bool is_counted;          /* in `ends`, from when its hook hears of its end */
    uint64_t passed_over;     /* as `done.unfinishable`, but the next sweep may try again */
    bool is_not_done;         /* --done-if has failed, or is not to be believed */
    bool saved;               /* a report of the latest look has been attempted */
    bool lacked_process;      /* the latest attempt failed, since hangdog could not fork */
    bool wants_second_look;   /* the latest response was RESPONSE_LOOK_AGAIN */
    unsigned absences;        /* looks in a row with no finding */
    unsigned unknown_looks;   /* in a row */
    int append_errors[2];     /* of the latest append to `record` and to `snapshots` */
};

/* Tells the supervisor, if there is one, that the next step may take this much longer than most. */
void responder_allow(const struct responder *responder, duration length);

void responder_clear(struct responder *responder);
