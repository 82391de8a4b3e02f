/*
 * Typed reading of parsed JSON. A wrong value reads as an absent one, and the first such fault is
 * kept with its path, so that a decoder need only check once, at its end.
 */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/names.h"

struct field {
    const cJSON *json;          /* NULL if it is absent */
    const struct field *parent; /* must outlive it */
    const char *key;            /* NULL for an item of an array */
    size_t index;
    char **fault; /* receives "processes[0].pid must be ...", which the caller owns */
};

/* A member of an object. JSON's null counts as absent. */
struct field field_optional(const struct field *object, const char *key);
struct field field_required(const struct field *object, const char *key);

#define FIELD_EACH(item, array)                                                                    \
    for (struct field item = field_first(array); (item).json;                                      \
         (item).json = (item).json->next, (item).index++)
struct field field_first(const struct field *array);

/* Each gives NULL, false or 0 for an absent field. The string belongs to the JSON. */
const char *field_string(struct field field);
bool field_bool(struct field field);
int field_natural(struct field field); /* a whole number from 0 to INT_MAX */
int64_t field_integer(struct field field, int64_t least, int64_t most); /* each within 2^62 of 0 */
double field_number(struct field field, double least, double most);
time_t field_date(struct field field);
uint64_t field_hex(struct field field);

/* The value that has this name, or `otherwise` for one that only a later release knows. */
unsigned field_enum(struct field field, const struct names *names, unsigned otherwise);

void field_fail(const struct field *field, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
