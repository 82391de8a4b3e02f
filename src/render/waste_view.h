/* A concluded count of waste, as output. */
#pragma once

#include "render/render.h"
#include "render/waste.h"

/* With WASTE_KEYS for `by`, text and HTML have every table, and JSON and CSV that of the users. */
void waste_print(FILE *out, const struct waste *waste, enum waste_key by, enum format format);
