/* Core-hours over time, as a bar chart in SVG, for the page's style sheet to colour. */
#pragma once

#include "render/waste.h"

/* The waste must be concluded, and more than none. */
void waste_chart_print(FILE *out, const struct waste *waste);
