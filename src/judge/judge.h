/* From a snapshot to a verdict. It reads nothing but its arguments, and knows no runtime. */
#pragma once

#include "judge/progress.h"
#include "model/report.h"

/* Sets the report's verdict, quiet time and findings. `root` is the command's process. */
void judge_report(struct report *report, const struct progress *progress, pid_t root);
