/* What a thread is doing, as a profile counts it: a kind of wait, or one of a few more. */
#pragma once

#include "model/profile.h"

/* Those between the first two are the values of enum wait_kind. */
enum doing {
    DOING_RUNS = WAIT_NONE,
    DOING_QUEUED = WAIT_OTHER + 1,
    DOING_STOPPED,
    DOING_UNREAD,
    DOINGS,
};

/* A thread that spins in a wait is taken to wait. */
enum doing doing_of(enum activity activity, enum wait_kind wait);

const char *doing_name(enum doing doing);   /* "pipe_read", "queued" */
const char *doing_phrase(enum doing doing); /* "sleeps", "waits for a CPU" */

/* The few that colours can tell apart: "runs", "queued", "thread", "io", "peer", "sleep", "other".
 */
const char *doing_family(enum doing doing);

/* How often each was seen. */
struct doings {
    uint64_t total, counts[DOINGS];
};

void doings_add(struct doings *doings, const struct tally *tally);

/* "runs 55%, sleeps 7%", of `whole`; or just "runs". At most `most` of them. The caller owns it. */
char *doings_describe(const struct doings *doings, uint64_t whole, size_t most);

struct percent_text {
    char text[32];
};

/* "62%", "0.4%" or "<0.1%". */
struct percent_text doing_percent(uint64_t count, uint64_t whole);
