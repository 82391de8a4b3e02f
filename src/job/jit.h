/* Asking runtimes to name the code that they compile. */
#pragma once

#include "model/report.h"

/* Appends the NAME=VALUE settings for that, each with what the user has set already. */
void jit_add_variables(string_vec *variables, const char *command);
