/* A table that a program has printed, read by its headings, which differ between versions. */
#pragma once

#include <stdbool.h>

#include "model/device.h"

struct columns {
    char *rest;          /* the text, which is cut up in place; or NULL */
    const char *heading; /* patterns for one that marks the line of headings */
    const char *last;    /* patterns for a last heading whose cells may have spaces; or NULL */
    bool has_commas;
    VEC(char *) headings, cells;
};

/*
 * Moves to the next row that has a cell for each heading. Cells are separated by commas if the
 * headings are, and else by blanks. A '#' may come before the headings, and a unit after each.
 */
bool columns_next(struct columns *columns);

/* The row's cell under the first heading that matches the patterns; empty if there is none. */
const char *columns_text(const struct columns *columns, const char *patterns);

/* The most under any that matches, rounded; DEVICE_UNREAD if none is from 0 to `limit`. */
int columns_number(const struct columns *columns, const char *patterns, int limit);

void columns_clear(struct columns *columns);
