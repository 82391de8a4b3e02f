/* One job under watch. */
#pragma once

#include "act/respond.h"
#include "device/query.h"
#include "follow/following.h"
#include "model/site_policy.h"
#include "sample/breakpoint.h"
#include "watch/progress_files.h"
#include "watch/timeout.h"
#include "worker/dispatch.h"

/* What a command's options say of every job. */
struct watch_settings {
    struct policy policy;
    const struct site_policy *site; /* from which each job gets its own; or NULL */
    const policy_vec *policies;     /* those of the one job of `run`; or NULL */
    struct read_settings read;
    struct act_settings act;
    struct device_query *devices; /* which the command's jobs share; NULL: GPUs are not read */
    string_vec progress;          /* the paths of --progress */
    duration interval; /* a much longer gap between looks means that hangdog was suspended too */
    duration timeout;  /* 0 for none */
    bool once;         /* there will be only one look */
};

/* For a command that stays with its jobs: their turns are followed, if the settings allow that. */
void watch_settings_follow_turns(struct watch_settings *settings);

struct watched {
    struct job job;
    struct watch_settings settings;
    policy_vec policies;  /* if there are several, each judgement picks that of `settings` anew */
    struct report report; /* of the latest look; its user and command are filled in if unset */
    struct responder responder;
    void *context; /* the command's own */

    /* Kept by look.c. */
    struct dispatch dispatch;
    struct breakpoints breakpoints;
    struct following following;
    struct progress_files files;
    duration surveyed_at, framed_at, follows_until;
    duration devices_asked_at; /* of the latest answer that it has taken */
    bool was_active;

    /* Kept by loop.c. */
    struct timeout timeout;
    enum depth asked;   /* of the command, for the latest look; DEPTH_NONE once it is done */
    uint64_t confirmed; /* a hash of the hangs that were last confirmed */
    unsigned looks;
    unsigned streak;                         /* looks in a row with the present verdict */
    duration first_look_at, streak_began_at; /* when those looks were complete */
    bool ended;                              /* by itself, so that the report is from before that */
};
typedef VEC(struct watched *) watched_vec;

/* Sets its version and host. */
void watched_describe_host(struct snapshot *snapshot);

/* It takes over `job`. Under Yama the caller must be an ancestor of the job. */
struct watched *watched_new(struct job job, const struct watch_settings *settings,
                            const struct supervisor *supervisor);
void watched_free(struct watched *watched);
void watched_vec_clear(watched_vec *jobs);

/* Makes it a job of the node's list, which must outlive it, with that one's name and owner. */
void watched_set_entry(struct watched *watched, const struct node_job *entry);

/*
 * Gets the job's name, queue, account, cpus and nodes. Ask seldom, since every node does. Returns
 * NULL, or why the scheduler did not answer, which the caller owns.
 */
char *watched_ask_scheduler(struct watched *watched, struct control *control);

/* Goes on from another process's last look. It takes over `earlier`, and leaves it empty. */
void watched_resume(struct watched *watched, struct report *earlier);

/* It takes over the list. With several in it, a job that has been looked at is judged again. */
void watched_set_policies(struct watched *watched, policy_vec policies);

/* Whether what the job's environment asks may matter. */
bool watched_heeds_overrides(const struct watched *watched);

/* Replaces the judgement with that of the snapshot as it is now. */
void watched_judge(struct watched *watched);

/* The same, once this has happened to the job. */
void watched_judge_event(struct watched *watched, struct event event);

/* Acts on the judgement. */
enum response watched_respond(struct watched *watched);
