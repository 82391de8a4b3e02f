/* What Ruby's threads wait for. The kernel shows each as in a poll or on a condition variable. */
#pragma once

#include "runtime/runtime.h"

/* Corrects the waits of those that sleep in one of Ruby's own means of waiting. */
void rbwaits_classify(const struct inspection *inspection);
