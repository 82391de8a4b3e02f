/* One thread at one instant, which is chosen without regard to what the thread does. */
#pragma once

#include "sampler/subject.h"

/*
 * Takes this round's sample of a thread whose counters have just been read. If it is not found as
 * it was, its earlier sample is sent.
 */
void instant_take(struct subject *subject, struct strand *strand, const struct counters *counters);

/* Sends the strand's sample as far as it goes, and lets it go on. */
void instant_send(struct subject *subject, struct strand *strand);

/* The same, where it does not go on. */
void instant_end(struct subject *subject, struct strand *strand);

/* If its sample awaits a trap, settles it with what the trap has, if anything. */
void instant_settle(struct subject *subject, struct strand *strand, bool is_final);
