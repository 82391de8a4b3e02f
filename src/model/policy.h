/* What the user, the site and the job ask of hangdog. */
#pragma once

#include "model/judgement.h"

/* When a thread may be stopped to read its registers. */
enum stop_policy {
    STOP_NEVER,
    STOP_SAFE,
    STOP_ALWAYS,
};
extern const struct names stop_policy_names;

/* How a job is to be ended. Without a scheduler that takes commands, it always is by signals. */
enum ending {
    ENDING_SIGNAL,
    ENDING_CANCEL,
    ENDING_REQUEUE,
};
extern const struct names ending_names;

/* For one job: the site's file, then the options, and then the overrides that the job is allowed.
 */
struct policy {
    duration patience;
    duration horizon;     /* 0: the default, which follows from the patience */
    enum confidence warn; /* the least at which its owner is told; CONFIDENCE_NONE: never */
    enum confidence kill; /* the least that ends the job; CONFIDENCE_NONE: nothing does */
    duration grace;       /* between the two; a job that has one is always warned before its end */
    enum ending ending;
    int max_requeues;
    int max_ends; /* in one run; 0 for any number */
    int signal;
    duration kill_after;
    bool finish; /* a process that is stuck in its own exit is made to complete it */
    bool dry_run;
    bool only_looks;      /* see policy_restrain() */
    bool heeds_overrides; /* the job may lengthen the patience or refuse the kill */
    bool mail;
    const char *mail_domain; /* or NULL */
    const char *template;    /* the text of the site's own wording, or NULL */
    const char *ledger;      /* a path, or NULL */
    const char *section;     /* of the site's file; NULL if there is none */
    bool spares;             /* its section says that it is never ended, or cannot be relied on */
    bool is_disarmed;        /* see policy_disarm() */
    bool is_undecided;       /* which section applies is not known */
    unsigned other_kinds;    /* a KIND_BIT for each that is left to another section */
};
#define KIND_BIT(kind) (1U << (kind))

/* Those of one job, in the order of the site's file. The last is for all remaining kinds. */
typedef VEC(struct policy) policy_vec;

/* For a command that was not asked to act: no owner is told anything, and no job is ended. */
void policy_restrain(struct policy *policy);

/* For one that cannot be relied on: no owner is warned, and no job is ended. */
void policy_disarm(struct policy *policy);

/* Lengthens the patience to what the job has asked for, if the policy lets it. */
void policy_heed_patience(struct policy *policy, duration asked);

/* In the words of the site's file. The caller owns the result. */
char *policy_describe(const struct policy *policy);

#define CLAIM_DIGITS_SIZE 16
#define CLAIM_SIZE 128

/* What a job's environment says that the job is. Empty: it does not say. */
struct job_claims {
    char id[CLAIM_DIGITS_SIZE], array_id[CLAIM_DIGITS_SIZE], task[CLAIM_DIGITS_SIZE];
    char cpus[CLAIM_DIGITS_SIZE], nodes[CLAIM_DIGITS_SIZE];
    char name[CLAIM_SIZE], queue[CLAIM_SIZE], account[CLAIM_SIZE];
    bool is_step; /* it is a parallel task, and not the script */
};

/* What an owner has said of finishing. Of several answers, the highest stands. */
enum wish {
    WISH_UNSAID,
    WISH_YES,
    WISH_NO,
};
extern const struct names wish_names;

/* What a job's environment asks. Its owner wrote it, so it can reach no further than the job. */
struct job_overrides {
    duration patience; /* the longest HANGDOG_PATIENCE of any process, or 0 */
    bool spare;        /* it opts out of the kill, or might: see `fault` */
    enum wish finish;  /* HANGDOG_FINISH */
    char fault[160];   /* why they are not known, or empty */
    struct job_claims claims;
};

/* Whether this value of HANGDOG_KILL opts out. */
bool job_overrides_spare(const char *value);

/* What this value of HANGDOG_FINISH asks. */
enum wish job_overrides_wish(const char *value);

/* Why they exempt the job from --kill, or NULL. */
const char *job_overrides_exemption(const struct job_overrides *overrides);
