/* A profile for a person at a terminal. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

/* The user's lines in one screen. If verbose, every line, thread and stack. */
void profile_text_print(FILE *out, const struct digest *digest, bool is_verbose);

/* "1000 samples of 3 threads in 10 s". The caller owns it. */
char *profile_text_extent(const struct profile *profile);
