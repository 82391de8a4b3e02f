/* A report with only the user's own frames. */
#pragma once

#include "model/report.h"

/* It borrows from `report`, and adds stacks to its catalog. Only own_view_clear() may clear it. */
struct report own_view(const struct report *report);
void own_view_clear(struct report *view);
