/* Strings: building them, matching them, and making a job's bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum text_use {
    TEXT_FOR_TERMINAL, /* one line of printable characters */
    TEXT_FOR_JSON,     /* the same, but ASCII controls stay, since JSON escapes them itself */
    TEXT_REVERSIBLE,   /* as for JSON, and a backslash is spelt out too, for text_restore() */
};

/* Selects UTF-8 for text_clean(), whatever the environment says. Call it once, at the start. */
void text_init(void);

/* Valid UTF-8, with every byte that is unfit for `use` spelt \xNN. The caller owns it. */
char *text_clean(const char *bytes, enum text_use use);

/* Turns each \xNN, but for \x00, back into its byte. */
void text_restore(char *text);

/* A string that is printed into. It must not move between text_begin() and text_end(). */
struct text {
    FILE *out;
    char *data;
    size_t size;
};

FILE *text_begin(struct text *text);
char *text_end(struct text *text); /* the caller owns the result */

/* Writes one code point. It needs no locale, and a worker has none. */
void text_put_utf8(FILE *out, uint32_t character);
char *text_from_utf16(const uint16_t *units, size_t count); /* the caller owns the result */

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether `text`, which may be NULL, matches one of the '|'-separated shell patterns. */
bool text_matches(const char *text, const char *patterns);

/* One word for a shell, in quotes if it needs them. The caller owns it. */
char *text_quote(const char *word);
void text_put_quoted(FILE *out, const char *word); /* in quotes, whatever it has */

/* The count that `text`, which may be NULL, starts with; or 0. It is never negative. */
int text_count(const char *text);

/* Cuts off the blanks at its end, and returns what follows those at its start. */
char *text_trim(char *text);

/* At most `most` bytes, with "..." in place of its middle. The caller owns the result. */
char *text_shorten(const char *text, size_t most);

/* What follows the last '/', or all of `path`. */
const char *text_basename(const char *path);
