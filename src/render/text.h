/* The text format, for a person at a terminal. */
#pragma once

#include <stdio.h>

#include "model/report.h"

typedef void text_view(FILE *out, const struct report *report);

/* The verdict, and a screen for each finding. With no finding, a line for each group of threads. */
void text_view_report(FILE *out, const struct report *report);

/* All the evidence, the culprits' stacks, and a line for each group of the others. */
void text_view_verbose(FILE *out, const struct report *report);

/* One of those two. */
text_view *text_view_choose(bool is_verbose);

/* The verdict and the findings, then every distinct stack in full. */
void text_view_in_full(FILE *out, const struct report *report);

/* Every distinct stack in full, with its threads, and no verdict. */
void text_view_stacks(FILE *out, const struct report *report);
void text_view_own_stacks(FILE *out, const struct report *view); /* see own_view() */

/* The findings alone, for a job's log. If verbose, with all evidence and the culprits' frames. */
void text_view_findings(FILE *out, const struct report *report, bool is_verbose);

/* The parts of one finding. */
void text_view_finding(FILE *out, const struct finding *finding);
void text_view_advice(FILE *out, const struct finding *finding);
