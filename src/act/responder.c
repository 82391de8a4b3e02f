#include "act/responder.h"

void responder_allow(const struct responder *responder, duration length)
{
    if (responder->supervisor)
        supervisor_allow(responder->supervisor, length + SUPERVISOR_STEP_LIMIT);
}

void responder_clear(struct responder *responder)
{
    actions_clear(&responder->done);
    job_record_clear(&responder->record);
}
