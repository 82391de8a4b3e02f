/* From a thread's registers to its posture. What has been worked out once is looked up. */
#pragma once

#include "sampler/subject.h"

/* For a thread that sleeps in its `sample.call`. `is_pinned` is what runtime_pin() said. */
struct posture reading_asleep(struct subject *subject, struct strand *strand, bool is_pinned);

/* For one that ran. Without a capture it has only the frames that were pinned, or no stack. */
struct posture reading_running(struct subject *subject, struct strand *strand,
                               const struct capture *capture, bool is_pinned);

/* For the runtimes' hooks. Without a capture, the thread keeps its last known stack pointer. */
void reading_note_running(struct thread *thread, const struct capture *capture);
