/* Lines for a terminal. All text output leaves through here, and is cleaned on its way. */
#pragma once

#include <stdio.h>

#define LINE_WIDTH 100

/* Prints one line, however long, and a newline. */
void line_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints `lead`, which is trusted, then prose that is broken at spaces and aligned under itself. */
void line_wrap(FILE *out, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
