/* The input of flame graph tools: "process;outermost;...;innermost;[state] COUNT" on each line. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

void folded_print(FILE *out, const struct digest *digest);
