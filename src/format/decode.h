/* A report from its JSON. Fields and values that only a later release knows are passed over. */
#pragma once

#include "model/report.h"

/*
 * Fills `report`, which must be empty, from one JSON object. Returns NULL, or what is wrong, which
 * the caller owns. Either way the caller clears the report. A syntax error moves `line` on by
 * the lines that come before it.
 */
char *decode_report(const char *text, size_t size, struct report *report, size_t *line);
