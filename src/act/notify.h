/* Telling the responder's audience. No message waits for ever on its reader. */
#pragma once

#include "act/responder.h"

bool notify_is_for_sweep(const struct responder *responder);

/* Whether the finding is new, or surer than it was. */
bool notify_is_unannounced(struct responder *responder, const struct finding *finding);
bool notify_is_unprinted(struct responder *responder, const struct finding *finding);

/* The findings, on standard error. */
void notify_user(const struct responder *responder, const struct report *report);

/* The whole report on standard output, with its path unless that is NULL. */
void notify_cron(const struct responder *responder, const struct report *report, const char *path);

/* Once the report has been saved: tells what has yet to be told, and notes that. */
void notify_saved(struct responder *responder, const struct report *report);

/* Of a node's sweep and `judge`, only the one that warns the owner has cron mail the findings. */
void notify_leave_to_other(struct responder *responder, const struct report *report);

/* Call it for every look. Someone who relies on the watch must hear that it sees nothing. */
void notify_if_unknown(struct responder *responder, const struct report *report);

/* `cause` follows "the job". */
void notify_withdrawn(const struct responder *responder, const struct report *report,
                      const struct finding_actions *done, const char *cause);
void notify_ending(const struct responder *responder, const struct report *report,
                   const struct finding *cause);

/* That the section is not known. `cause` may be NULL. */
void notify_undecided(const struct report *report, const char *cause);

/* One line about the job. */
void notify_say(const struct responder *responder, const struct report *report, const char *format,
                ...) __attribute__((format(printf, 3, 4)));
