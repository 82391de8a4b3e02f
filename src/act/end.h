/* Ending a job: through its scheduler if that is asked for and works, and else by signals. */
#pragma once

#include "act/responder.h"

/* Tells the owner first. Returns how it was ended, or ACTION_NONE if it was not. */
enum action end_job(struct responder *responder, const struct report *report,
                    const struct finding *cause, enum action wanted);
