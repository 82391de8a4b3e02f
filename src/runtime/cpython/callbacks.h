/* What Python's objects refer to, but for modules, classes and globals, which lead to everything.
 */
#pragma once

#include "runtime/callback.h"

extern const struct callback_reader python_callbacks;
