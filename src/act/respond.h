/* All that is done about a judgement: saving, telling, hooks, and ending the job. */
#pragma once

#include "act/responder.h"

#define RESPOND_ENDED_STATUS 124 /* as timeout(1) */

/* The enum privilege_need bits that these call for. */
unsigned respond_needs(const struct act_settings *settings, const struct policy *policy);

enum response {
    RESPONSE_WATCH_ON,
    RESPONSE_LOOK_AGAIN, /* before any kill, since a hook may have changed things */
    RESPONSE_ENDED,      /* the supervisor has the exit status for `run` */
};

/*
 * Withdraws what has passed, announces what is new, and warns the owner or ends the job if the
 * policy says so. It sets the report's `action`. Call it for a warned job that has no finding, too:
 * that is how its owner hears that it has recovered.
 *
 * For a job on other hosts, leave the responder's `job` and `supervisor` NULL, have control_find()
 * fill its `record`, take its `owner` from that, and keep `done` from one call to the next.
 */
enum response respond(struct responder *responder, struct report *report);

/* Whether anything has yet to be printed, hooked, told or ended. It may ask the scheduler. */
bool respond_is_pending(struct responder *responder, const struct report *report);

/* The process whose `exit` a look must read before respond() is called, or 0. It may ask too. */
pid_t respond_find_exit_to_read(struct responder *responder, const struct report *report);

/* The same, or has yet to be announced. */
bool respond_has_work(struct responder *responder, const struct report *report);

/* Only prints the findings and saves the report, for a job that someone else is ending. */
void respond_tell(struct responder *responder, const struct report *report);

/* Kills a job in its scheduler's place: the root's process group or, if it leads none, its tree. */
void respond_terminate(const struct job *job);
