/* Which signals a Python program handles itself. */
#pragma once

#include "runtime/runtime.h"

/* Corrects process->reserved_signals. If the handlers cannot be read, SIGINT is the program's. */
void handlers_classify(const struct inspection *inspection);
