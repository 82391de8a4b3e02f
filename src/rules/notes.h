/* From facts and rules to notes. It reads only its arguments, and changes no fact. */
#pragma once

#include "model/snapshot.h"
#include "rules/rule.h"

/* Replaces the notes of the process and of its threads. */
void notes_make(const rule_vec *rules, const struct snapshot *snapshot, struct process *process);

/* After a look: does that for each process that was read anew, and then sets every noted wait. */
void notes_update(const rule_vec *rules, struct snapshot *snapshot);

/* Whether some rule that matters cannot be tried until a look reads a runtime's frames. */
bool notes_need_frames(const rule_vec *rules, const struct snapshot *snapshot);
