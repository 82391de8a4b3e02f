/* The values of options, as people type them. */
#pragma once

#include <stdbool.h>

#include "base/names.h"

/* Each with the type that it is stored as. */
enum value_type {
    VALUE_FLAG,       /* bool */
    VALUE_COMMAND,    /* const char * */
    VALUE_NAME,       /* const char * */
    VALUE_DOMAIN,     /* const char *: example.org, from that or @example.org */
    VALUE_PID,        /* pid_t, not 1 */
    VALUE_PATH,       /* const char * */
    VALUE_PATHS,      /* string_vec: a path, made absolute and added to those of earlier uses */
    VALUE_LIST,       /* string_vec: words between commas, added to those of earlier uses */
    VALUE_WORDS,      /* const char * */
    VALUE_START,      /* time_t: a date, a date and time, or a duration before now */
    VALUE_FINISH,     /* the same, but a bare date means that day's last second */
    VALUE_LIMIT,      /* the same, but it means the midnight after that */
    VALUE_DURATION,   /* duration */
    VALUE_PERIOD,     /* duration, not zero */
    VALUE_COUNT,      /* int */
    VALUE_STATUS,     /* int */
    VALUE_SIGNAL,     /* int: TERM, SIGTERM, term, 15 or RTMIN+1 */
    VALUE_CONFIDENCE, /* enum confidence */
    VALUE_LEVEL,      /* the same, or "never" for CONFIDENCE_NONE */
    VALUE_ENDING,     /* enum ending */
    VALUE_SWITCH,     /* bool: yes or no */
    VALUE_POLICY,     /* enum stop_policy */
    VALUE_WASTE_KEY,  /* enum waste_key */
    VALUE_FORMAT,     /* enum format, one of those whose bit is set in `formats` */
};

/* Stores the value in `field`. Returns NULL, or what is wrong with it, which the caller owns. */
char *value_read(enum value_type type, const char *text, unsigned formats, void *field);

/* Whether `text` is a decimal number from `least` to `most`. */
bool value_number(const char *text, int least, int most, int *number);

/* The names whose bit is set in `allowed`, as "a, b or c". The caller owns the result. */
char *value_list_names(const struct names *names, unsigned allowed);
