/* A report as output. A failed write shows in ferror(out), which is the caller's to check. */
#pragma once

#include <stdio.h>

#include "base/names.h"
#include "render/text.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,     /* one line */
    FORMAT_SNAPSHOT, /* one line */
    FORMAT_BRIEF,
    FORMAT_NAGIOS,
    FORMAT_PROMETHEUS,
    FORMAT_FOLDED,
    FORMAT_HTML,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
    FORMAT_SPEEDSCOPE,
};
extern const struct names format_names;

/* Sets what says whether standard output must have no private line of source. */
void render_init(bool (*is_for_others)(void));
bool render_is_for_others(void);

/* The view is for text alone: any other format has the whole report. */
void render_view(FILE *out, const struct report *report, enum format format, text_view *as_text);
void render_report(FILE *out, const struct report *report, enum format format); /* the usual view */

struct digest;

/* The formats that merge all that they are given: folded, html, markdown and speedscope. */
void render_digest(FILE *out, const struct digest *digest, enum format format);

/* For --explain: after the text on standard output or, beside any other format, on standard error.
 */
void render_explanation(const struct report *report, enum format format);
