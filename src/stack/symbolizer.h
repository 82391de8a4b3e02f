/* Naming the frames of saved reports, on a machine that has the files. */
#pragma once

#include "model/report.h"

struct symbolizer;

/* Either may be NULL; see struct library. */
struct symbolizer *symbolizer_new(const char *debug_dir, const char *debuginfod);
void symbolizer_free(struct symbolizer *symbolizer);

/* Adds what can be found to every stack, and a warning for each file that is missing. */
void symbolizer_apply(struct symbolizer *symbolizer, struct report *report);
