/* The user's --on-hang and --done-if commands. */
#pragma once

#include "job/job.h"

#define HOOK_LIMIT (60 * SECOND)

/* What the command is told. It goes into the environment, since names from a job are not shell. */
struct hook_facts {
    const struct job *job;
    const struct report *report;
    const struct finding *finding;
    const char *path; /* of the report; NULL if none was written */
};

/* True if the command succeeded. If not, it says how the command of this `option` failed. */
bool hook_run(const char *option, const char *command, const struct hook_facts *facts);
