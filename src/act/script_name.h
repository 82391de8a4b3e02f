/* A scheduler runs a copy of a job's script, which it calls slurm_script, or by the job's id. */
#pragma once

#include "act/responder.h"

struct renamed {
    struct report report; /* it borrows from the original, and has the same findings in order */
    struct judgement judgement;
    VEC(void *) copies;
};

/* Words the report's findings again, with the name under which the script was submitted. */
void script_name_apply(struct renamed *renamed, const struct responder *responder,
                       const struct report *report);
void script_name_clear(struct renamed *renamed);
