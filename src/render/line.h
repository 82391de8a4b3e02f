/* All text for a terminal or a page is printed here, where it is cleaned. */
#pragma once

#include <stdio.h>

#define LINE_WIDTH 100

/* Prints one line, however long, and a newline. */
void line_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints `lead`, which is trusted, then prose that is broken at spaces and aligned under itself. */
void line_wrap(FILE *out, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For HTML and SVG: prints `open` and `close`, which are trusted, around the escaped `text`. */
void line_markup(FILE *out, const char *open, const char *text, const char *close);

/* The same for a JSON string, with its quotes. It can stand inside a page's <script>. */
void line_json(FILE *out, const char *open, const char *text, const char *close);

enum tone {
    TONE_STRONG,
    TONE_GOOD,
    TONE_DOUBT,
    TONE_BAD,
};

/* Looks at standard output and error, and at the environment. Call it once, at the start. */
void line_init(void);

/* As line_print(), but in colour if `out` is standard output and that is a terminal. */
void line_stress(FILE *out, enum tone tone, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* If standard error is a terminal, shows a line there that the next one replaces. */
void line_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void line_end_progress(void);
