/* The names that an enum's values have in reports and on the command line. */
#pragma once

#include <stddef.h>

struct names {
    const char *const *items; /* indexed by value; NULL for a value that has no name */
    size_t count;
};

/* Defines a `struct names` from designated initialisers: NAMES([RED] = "red", ...). */
#define NAMES(...)                                                                                 \
    {                                                                                              \
        (const char *const[]){ __VA_ARGS__ },                                                      \
            sizeof((const char *const[]){ __VA_ARGS__ }) / sizeof(char *)                          \
    }

/* The value that is called `name`, or -1. */
int names_find(const struct names *names, const char *name);
