/* Saved facts, taken through the rules and the history as a live look's are. */
#pragma once

#include "model/snapshot.h"
#include "rules/rule.h"

/* Makes its notes anew. One of format 1 lacks the facts for that, and keeps those that it has. */
void replay_notes(struct snapshot *snapshot, const rule_vec *rules);

/*
 * If it is a job's first look, or the one after `previous`, which may be NULL, replaces its notes
 * and history with those that follow from that one's. They must share a catalog.
 */
void replay_look(struct snapshot *snapshot, const struct snapshot *previous, const rule_vec *rules,
                 duration patience);
