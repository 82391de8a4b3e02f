/* What has been done about one job, so that nothing is done twice. */
#pragma once

#include "model/judgement.h"

enum action {
    ACTION_NONE,
    ACTION_WARNED,
    ACTION_CANCELLED,
    ACTION_REQUEUED,
    ACTION_SIGNALLED,
    ACTION_FINISHED, /* a process was made to complete its own exit, and the job goes on */
    /* Only for hooks: a step that was due is not taken. */
    ACTION_SPARED,
    ACTION_DRY_RUN,
};
extern const struct names action_names;

bool action_ends_job(enum action action);

/* Why a step that is due, and from which the job is not exempt, is not taken yet. */
enum hold {
    HOLD_NONE,
    HOLD_OUTAGE,
    HOLD_MAX_ENDS,
    /* A dry run, by what would be done. */
    HOLD_DRY_WARNING,
    HOLD_DRY_GRACE,
    HOLD_DRY_END,
    HOLD_DRY_FINISH,
};

struct finding_actions {
    uint64_t fingerprint;
    enum finding_kind kind;
    enum confidence announced; /* as last saved and told; CONFIDENCE_NONE once withdrawn */
    enum confidence printed;   /* by a sweep, as text: one for a monitor leaves it for cron's */
    uint64_t subject;          /* a hash of its kind and line, if its threads tick; or 0 */
    bool spared;               /* it has been said that the job is not ended for it */
    enum hold held;            /* the latest that was said */
    bool hooked, killed;
    bool hook_awaits_step; /* the hook ran during a hold, and runs again once that is over */
    bool hook_awaits_end;  /* the hook ran for a warning, and runs again for the end */
    char *path;            /* of the report that its next announcement rewrites; or NULL */
};

/* What the ledger has yet to be told. The texts are lines of it, or NULL. */
struct ledger_account {
    char *path;
    char *hang;           /* the one that goes on, as of the latest look */
    duration seen_at;     /* that look's time, since the epoch */
    time_t written_until; /* the time in that hang's latest line */
    char *owed;           /* what could not be written */
};

struct actions {
    VEC(struct finding_actions) findings;
    bool printed_unknown;     /* a sweep has printed that the job cannot be read */
    char *report_path;        /* of the latest report, or NULL */
    string_vec earlier_paths; /* of the others that have been saved since the job last recovered */
    bool has_recovered;       /* and its reports say so */
    duration ticked_at; /* on the watch's clock: when a finding was last seen, if it ticks; or 0 */

    enum action action;      /* the latest; ACTION_NONE again once the job has recovered */
    duration warned_at;      /* when the grace began, by duration_now(); or 0 */
    uint64_t warned_of;      /* that finding's fingerprint */
    unsigned warned_under;   /* its policy's `other_kinds`, which tell the section */
    bool was_warned_of_end;  /* and has not since been told that it is kept */
    bool is_undelivered;     /* that warning has yet to reach its owner, so no grace runs */
    enum action told_ending; /* the end of which its owner has been told */
    bool is_kept;            /* by its owner, when that was last known */
    duration consulted_at;   /* when its scheduler was last asked that, by duration_now(); or 0 */
    bool was_unanswered;     /* it did not answer then */
    duration outage;         /* how much of the time since the warning it may have been down */
    uint64_t left_alone_for; /* a hash of the cause that `judge` last gave for that, or 0 */
    bool is_finishable;      /* when it was last examined, if anyone had asked */
    uint64_t unfinishable;   /* marks a process that was not fit to be finished, or 0 */
    char *owner_path;        /* of the owner's copy of the report, or NULL */

    VEC(uint64_t) witnesses; /* the `rest_mark` of each thread that was stuck */

    struct ledger_account ledger;
};

/* Adds an entry if there is none. The result is good until the next is added. */
struct finding_actions *actions_for(struct actions *actions, const struct finding *finding);
void actions_clear(struct actions *actions);
