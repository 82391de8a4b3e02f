/* The arguments and variables of one frame, for --locals: bounded, and with secrets masked. */
#pragma once

#include "base/vec.h"
#include "model/stack.h"
#include "sample/target.h"

#define LOCALS_MAX_ITEMS 4 /* that are shown of a list or the like */

/* `locals` has lines of NAME=VALUE. `value` is as the language would write it, or NULL. */
void locals_add(string_vec *locals, const char *name, const char *value);

/* For a frame's `locals`; NULL if there are none. It empties the vector. */
const char *locals_keep(string_vec *locals, const struct target *target, struct catalog *catalog);

/* In single quotes, on one line. NULL gives NULL. The caller owns it. */
char *locals_quote(const char *text);

/* The fewest digits that tell it from its neighbours. The caller owns it. */
char *locals_format_number(double number, bool is_single);

/* "[1, 2, ... 40 in all]", given the brackets and the first items. The caller owns it. */
char *locals_format_list(const char *brackets, const string_vec *items, uint64_t count);
