/* What an interpreter that is finalising would exit with, and has yet to flush. */
#pragma once

#include "runtime/unwritten.h"

#define PYTHON_FINALIZERS "Py_FinalizeEx|Py_Finalize|_Py_Finalize*"

int pyexit_status(const struct inspection *inspection, const struct thread *thread,
                  const struct trace *trace);
void pyexit_read_buffers(const struct inspection *inspection, struct unwritten *unwritten);

/* Whether its script has ended with an exception. */
bool pyexit_has_failed(const struct inspection *inspection);
