/* Which step is due for a job: none, a warning, or its end. Nothing is done here. */
#pragma once

#include "act/responder.h"

struct step {
    enum action action;            /* ACTION_NONE: nothing is due, or it has been done */
    const struct finding *finding; /* the cause */
    const char *exemption;         /* ACTION_SPARED and ACTION_DRY_RUN: why it is not taken */
    enum hold hold;                /* if that is only for now */
};

struct step step_find(struct responder *responder, const struct report *report);

/* Whether finishing has been asked for since the job was last examined. */
bool step_awaits_finishing(const struct responder *responder);

bool step_is_taken(struct step step);

/* Sets the responder's `opt_out` and `exemption`. */
void step_note_exemptions(struct responder *responder, const struct snapshot *snapshot,
                          const struct job_overrides *overrides);

/* What is about to be done or, failing that, why nothing will be, or what has been. */
enum action step_name_for_hook(const struct responder *responder, struct step step);

/* How the job would be ended now, going by the responder's record. */
enum action step_choose_ending(const struct responder *responder);

/* Whether the job has been warned, and that no longer holds. */
bool step_has_recovered(const struct responder *responder, const struct report *report);

/* Whether its owner has kept a job that was to be ended, and has yet to hear that this worked. */
bool step_is_newly_kept(const struct responder *responder);
