/* A job that the user's own measure of progress finds stuck, however busy it is. */
#pragma once

#include "judge/progress.h"
#include "model/report.h"

/* Adds the finding if it is due, and brings the verdict and the quiet time into line. */
void no_progress_weigh(struct judgement *judgement, const struct snapshot *snapshot,
                       const struct progress *progress);
