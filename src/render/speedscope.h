/* The file format of the speedscope viewer: a sampled profile for each thread. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

void speedscope_print(FILE *out, const struct digest *digest);
