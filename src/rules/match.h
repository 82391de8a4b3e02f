/* Whether a rule's conditions hold. What could not be read fits none. */
#pragma once

#include "model/snapshot.h"
#include "rules/rule.h"

bool match_process(const struct rule *rule, const struct process *process);

/* For a thread of such a process. It leaves out `if`, whose answers may have yet to be read. */
bool match_thread(const struct rule *rule, const struct process *process,
                  const struct thread *thread);

/* Whether the rule goes by frames that the thread lacks just now. */
bool match_lacks_frames(const struct rule *rule, const struct process *process,
                        const struct thread *thread);

/* Whether a frame of the thread, or of a task if it is an event loop, has one of these functions.
 */
bool match_under(const struct process *process, const struct thread *thread, const char *functions);
