/* A policy's lists of shell patterns. One that could match nothing would leave jobs unprotected. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

/* Adds those of a setting's value. Returns NULL, or what is wrong, which the caller owns. */
char *patterns_add(string_vec *patterns, bool may_have_blanks, const string_vec *words);
