/* Telling a job's owner, and hearing whether they keep the job. */
#pragma once

#include "act/aftermath.h"
#include "act/outbox.h"

/* A warning or an end. With no finding, the job is kept (ACTION_SPARED) or has recovered. */
struct owner_news {
    const struct finding *finding;
    enum action action;
    enum action ending;         /* what a warning leads to, or ACTION_NONE */
    struct aftermath aftermath; /* of an end */
    bool is_repeat;             /* of a warning that could not be delivered */
};

/*
 * In the job's output, in the scheduler's record, and by mail, which may wait in the responder's
 * outbox. Only a warning's delivery clears `done.is_undelivered`, and starts the grace.
 */
void owner_tell(struct responder *responder, const struct report *report, struct owner_news news);

/* Sends what has waited. The state of each job that had a letter there must be saved after it. */
void owner_send_mail(struct outbox *outbox);

/*
 * Brings the responder's record, and `done.is_kept`, up to date, unless they are younger than
 * `age`. With no answer, the job stays as kept as it was.
 */
void owner_consult(struct responder *responder, const struct report *report, duration age);

/* After each question to the scheduler: the time for which it was down is added to the grace. */
void owner_measure_outage(struct responder *responder);

/* For Grid Engine's terminate_method, whose own output is discarded: one line in the job's. */
void owner_tell_terminated(const struct responder *responder, const struct report *report);

/* One line in the job's output, and nowhere else. */
void owner_say(const struct responder *responder, const struct report *report, const char *words);
