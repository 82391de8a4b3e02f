/* The text format, for a person at a terminal. render.h says what each view holds. */
#pragma once

#include <stdio.h>

#include "model/report.h"

void plain_report(FILE *out, const struct report *report);
void plain_in_full(FILE *out, const struct report *report);
void plain_stacks(FILE *out, const struct report *report);
void plain_findings(FILE *out, const struct report *report);
