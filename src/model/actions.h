/* What has been done about one job, so that nothing is done twice. */
#pragma once

#include "model/judgement.h"

struct finding_actions {
    uint64_t fingerprint;
    enum finding_kind kind;
    enum confidence announced; /* as last saved and told; CONFIDENCE_NONE once withdrawn */
    enum confidence printed;   /* by a sweep, as text: one for a monitor leaves it for cron's */
    unsigned absences;         /* looks in a row without it */
    bool spared;               /* it has been said that the job is not ended for it */
    bool hooked, killed;
    char *path; /* of the report that its next announcement rewrites; or NULL */
};

struct actions {
    VEC(struct finding_actions) findings;
    bool printed_unknown; /* a sweep has printed that the job cannot be read */
    char *report_path;    /* of the latest report, or NULL */
};

/* Adds an entry if there is none. The result is good until the next is added. */
struct finding_actions *actions_for(struct actions *actions, const struct finding *finding);
void actions_clear(struct actions *actions);
