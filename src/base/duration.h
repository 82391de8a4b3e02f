/* Lengths of time: the clock, and how people write them. */
#pragma once

#include <stdint.h>
#include <time.h>

typedef int64_t duration; /* nanoseconds */

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define DURATION_MAX (3650 * DAY)

/* The monotonic clock, which nobody can step and which stands still while the machine sleeps. */
duration duration_now(void);

/* The wall clock, for times that other hosts read. */
duration duration_since_epoch(void);

/* Reads "90", "1.5m" or "1:30:00". Returns NULL, or a static string that says what is wrong. */
const char *duration_parse(const char *text, duration *result);

struct duration_text {
    char text[32];
};

/* For people: "250 ms", "4.2 s", "10 min", "2 h 5 min". */
struct duration_text duration_format(duration length);

enum date_style {
    DATE_FOR_PEOPLE, /* 2026-01-31 23:59:00 */
    DATE_FOR_OWNERS, /* 2026-02-01 00:59:00 CET; only this one is not in UTC */
    DATE_FOR_JSON,   /* 2026-01-31T23:59:00Z */
    DATE_FOR_NAMES,  /* 20260131T235900Z */
};

/* A time since the epoch, in UTC. Empty if it is out of range. */
struct duration_text duration_format_date(time_t time, enum date_style style);

double duration_seconds(duration length);
struct timespec duration_to_timespec(duration length); /* a negative length counts as none */

/* A report or a file can have any date. It is cut at 146 years, so that two can be subtracted. */
duration duration_from_timespec(struct timespec time);
