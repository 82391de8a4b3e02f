/*
 * Masking what looks like a password, a token or a key. It is done where a job's arguments and
 * source lines come in, from the job or from a file, so that no output can have them.
 */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

#define SECRET_MASK "***"

/* For a line of any language. NULL gives NULL. The caller owns the result. */
char *secret_mask(const char *line);

/* Whether a variable or a key of this name holds one, whatever its value looks like. */
bool secret_is_name(const char *word);

/* As secret_mask(), for a command, in which an argument may be the value of the one before. */
void secret_mask_arguments(string_vec *arguments);

/* Masks in each line whatever would be masked in those arguments, though nothing marks it there. */
void secret_mask_copies(string_vec *lines, const string_vec *arguments);
