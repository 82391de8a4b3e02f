/* Structs as JSON, by their tables. Each result is one line with no newline, which the caller owns.
 */
#pragma once

#include "format/decode.h"

/* In the format of hangdog-report(5). */
char *encode_report(const struct report *report);

/* The same for any document. It is valid UTF-8. */
char *encode_document(const struct document *document, const struct report *report);

/* The rows of any struct that are IN_STATE. Every byte of a string and bit of a number is kept. */
char *encode_state(const struct type *type, const void *record);
