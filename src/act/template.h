/* A site's own wording of owners' messages: plain text with {fields}, and perhaps a subject. */
#pragma once

#include "base/vec.h"

enum template_field {
    TEMPLATE_MESSAGE, /* all of the usual wording */
    TEMPLATE_USER,
    TEMPLATE_JOBS,
    TEMPLATE_IDS,
    TEMPLATE_STATE,
    TEMPLATE_KIND,
    TEMPLATE_FINDING,
    TEMPLATE_DEADLINE,
    TEMPLATE_KEEP,
    TEMPLATE_FINISH,
    TEMPLATE_AFTERMATH,
    TEMPLATE_REPORT,
    TEMPLATE_FIELDS,
};

/* A field has any number of values, of one line each. */
struct template_values {
    string_vec of[TEMPLATE_FIELDS];
};

/* NULL, or what is wrong with it, which the caller owns. Its lines end in plain newlines. */
char *template_check(const char *template);

/*
 * Adds its lines, filled in. A line is repeated for each value of its fields, and so left out if
 * one has none. Nothing in a value is taken for a field.
 */
void template_fill_body(const char *template, const struct template_values *values,
                        string_vec *lines);

/* With each field's first value. NULL if that gives none. The caller owns the result. */
char *template_fill_subject(const char *template, const struct template_values *values);

void template_values_clear(struct template_values *values);
