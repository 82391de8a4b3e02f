/* The page's part for a profile: the user's lines, a flame graph and a timeline. */
#pragma once

#include <stdio.h>

#include "model/profile.h"

void profile_page_print(FILE *out, const struct profile *profile);
