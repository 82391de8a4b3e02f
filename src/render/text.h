/* The text format, for a person at a terminal. render.h says what each view holds. */
#pragma once

#include <stdio.h>

#include "model/report.h"
#include "render/line.h"

void plain_report(FILE *out, const struct report *report);
void plain_in_full(FILE *out, const struct report *report);
void plain_stacks(FILE *out, const struct report *report);
void plain_findings(FILE *out, const struct report *report);

/* The parts of one finding. `lead` goes before its heading. */
void plain_finding(FILE *out, const char *lead, const struct finding *finding);
void plain_advice(FILE *out, const struct finding *finding);
enum tone plain_tone(enum confidence confidence);
