#include "model/actions.h"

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
    VEC_EACH (known, &actions->findings)
        free(known->path);
    VEC_FREE(&actions->findings);
    free(actions->report_path);
    *actions = (struct actions){ 0 };
}
