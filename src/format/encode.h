/* A report as JSON, in the format of hangdog-report(5). */
#pragma once

#include "model/report.h"

/* One line of valid UTF-8, with no newline. The caller owns it. */
char *encode_report(const struct report *report);
