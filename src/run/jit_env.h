/* Asking runtimes to name the code that they compile. */
#pragma once

#include "run/launch.h"

/* Adds to the command's variables, keeping what the user has set, and if need be to its arguments.
 */
void jit_prepare(struct launch *launch);
