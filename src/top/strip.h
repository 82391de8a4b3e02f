/* One line of the screen. All text that `top` shows is put into one, where it is cleaned. */
#pragma once

#include <stdio.h>

#include "top/view.h"

enum ink {
    INK_PLAIN,
    INK_FAINT,
    INK_STRONG,
    INK_HEADING,
    INK_GOOD,
    INK_DOUBT,
    INK_BAD,
    INK_RUNS,
    INK_QUEUED,
    INK_THREAD,
    INK_IO,
    INK_PEER,
    INK_SLEEP,
    INKS,
};

struct stroke {
    enum ink ink;
    char *text; /* clean */
};

struct strip {
    VEC(struct stroke) strokes;
    int width;            /* in columns */
    struct cursor cursor; /* all zeroes if it cannot be chosen */
};
typedef VEC(struct strip) strip_vec;

/* The result is good until the next is added. */
struct strip *strip_new(strip_vec *strips);

/* Appends the text. If it needs more than `room` columns, it loses its end. */
void strip_add(struct strip *strip, enum ink ink, int room, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Appends blanks up to this column. */
void strip_pad(struct strip *strip, int column);

/* Adds at most `most` strips, with the text from column `indent`, broken at spaces if it has any.
 */
void strip_wrap(strip_vec *strips, enum ink ink, int indent, int width, size_t most,
                const char *text);

int strip_measure(const char *text); /* the columns that it would take */
void strip_print(FILE *out, const struct strip *strip);
void strip_vec_clear(strip_vec *strips);
