/* A report as output. A failed write shows in ferror(out), which is the caller's to check. */
#pragma once

#include <stdio.h>

#include "base/names.h"
#include "model/report.h"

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
};
extern const struct names format_names;

/* Sets what says whether standard output must have no private line of source. */
void render_init(bool (*is_for_others)(void));
bool render_is_for_others(void);

/* The verdict and the findings, the culprits' stacks, and a line for each group of the others. */
void render_report(FILE *out, const struct report *report, enum format format);

/* The verdict and the findings, then every distinct stack in full. */
void render_in_full(FILE *out, const struct report *report, enum format format);

/* Every distinct stack in full, with its threads. Text has no verdict; JSON is the same report. */
void render_stacks(FILE *out, const struct report *report, enum format format);

struct digest;

/* The formats that merge all that they are given: folded and html. */
void render_digest(FILE *out, const struct digest *digest, enum format format);

/* For --explain: after the text on standard output or, beside any other format, on standard error.
 */
void render_explanation(const struct report *report, enum format format);
