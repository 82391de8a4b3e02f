/* A job that the user's own measure of progress finds stuck, however busy it is. */
#pragma once

#include "model/report.h"

/* Whether there are such files, and no change in them has been seen for the patience. */
bool no_progress_is_due(const struct snapshot *snapshot, duration patience);

/* Adds the finding if it is due, and brings the verdict and the quiet time into line. */
void no_progress_weigh(struct judgement *judgement, const struct snapshot *snapshot,
                       duration patience);
