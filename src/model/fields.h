/* The tables of the model's structs. See type.h. */
#pragma once

#include "model/type.h"

/* A snapshot has no table of its own: it is those rows of a report's that are IN_SNAPSHOT. */
extern const struct type report_type, process_type, thread_type, task_type, wait_type;
extern const struct type job_identity_type, finding_type, place_type, note_type;
extern const struct type actions_type, job_overrides_type;
extern const struct type stack_type, module_type, holder_set_type;
extern const struct type string_type, string_vec_type;
