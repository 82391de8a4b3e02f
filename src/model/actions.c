#include "model/actions.h"

#include "model/fields.h"

const struct names action_names =
    NAMES([ACTION_NONE] = "none", [ACTION_WARNED] = "warned", [ACTION_CANCELLED] = "cancelled",
          [ACTION_REQUEUED] = "requeued", [ACTION_SIGNALLED] = "signalled",
          [ACTION_FINISHED] = "finished", [ACTION_SPARED] = "spared", [ACTION_DRY_RUN] = "dry-run");

bool action_ends_job(enum action action)
{
    return action == ACTION_CANCELLED || action == ACTION_REQUEUED || action == ACTION_SIGNALLED;
}

struct finding_actions *actions_for(struct actions *actions, const struct finding *finding)
{
    VEC_EACH (known, &actions->findings) {
        if (known->fingerprint == finding->fingerprint)
            return known;
    }
    return VEC_PUSH(
        &actions->findings,
        (struct finding_actions){ .fingerprint = finding->fingerprint, .kind = finding->kind });
}

void actions_clear(struct actions *actions)
{
    type_clear(&actions_type, actions);
}
