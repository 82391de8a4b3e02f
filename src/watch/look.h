/* Looking at one job, again and again: how deep to look, and what to remember. */
#pragma once

#include "base/duration.h"
#include "job/job.h"
#include "model/policy.h"
#include "model/report.h"
#include "sample/crashed.h"

struct tracer;

struct watch_settings {
    duration interval; /* a much longer gap between looks means that hangdog was suspended too */
    duration patience;
    enum stop_policy stop;
    struct tracer *tracer;  /* NULL unless crashes are being caught */
    bool once;              /* there will be only one look */
    bool lines;             /* look up source lines for the stacks that are shown */
    const char *debuginfod; /* the servers to ask for debug files, or NULL for none */
};

enum look_depth {
    LOOK_JUDGE,    /* only what the verdict needs; a look with a finding has all stacks even so */
    LOOK_STACKS,   /* every thread's wait and stack, to be shown */
    LOOK_SURVEY,   /* every wait, however recently it was read; any finding is confirmed afresh */
    LOOK_SPINS,    /* the same, but no finding is confirmed: a LOOK_SURVEY must follow */
    LOOK_COUNTERS, /* no worker: it says working or waiting, and leaves the findings as they are */
};

/*
 * A look gives up on its worker when that has been silent for a few seconds. The caller itself can
 * still stick in the kernel, so it runs under a guard that kills it when a look takes this long.
 */
#define WATCH_LOOK_LIMIT (60 * SECOND)

struct watch;

/* `job` must outlive the watch. Under Yama the caller must be an ancestor of the job. */
struct watch *watch_new(const struct job *job, const struct watch_settings *settings);
void watch_free(struct watch *watch);

/*
 * Looks once, and brings the report up to date. False if the job has ended; the report is then
 * that of the last look. It forks, and reaps only the children that it made.
 */
bool watch_look(struct watch *watch, enum look_depth depth);

/* Reads the stacks of the job, which is one process held in its exit. It judges nothing. */
void watch_look_at_death(struct watch *watch, const struct crashed_process *crashed);

/*
 * The watch's report, which every look rewrites but for `job`. A look fills in the user and the
 * command if the caller has not. Findings that the caller adds last until the next look.
 */
struct report *watch_report(struct watch *watch);

void watch_set_patience(struct watch *watch, duration patience);
void watch_skip_lines(struct watch *watch);

/* With the snapshot's samples and histories, this is all that a watch remembers. */
struct watch_clock {
    duration now, active_at; /* see struct progress */
    duration read_at;        /* the duration_now() of the latest look */
    bool suspended;
};

struct watch_clock watch_clock(const struct watch *watch);

/* Makes a new watch go on from another's last look. It takes the job, findings and snapshot. */
void watch_resume(struct watch *watch, struct report *earlier, struct watch_clock clock);

/* The name in /etc/passwd, or else the number. The caller owns it. */
char *watch_name_user(uid_t uid);
