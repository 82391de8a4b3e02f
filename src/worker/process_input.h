/* A process's arguments, directory and open data files. No file system is asked anything. */
#pragma once

#include "runtime/runtime.h"

/* Replaces the process's `input`. Its stacks come first, as they tell which files are code. */
void process_input_read(const struct inspection *inspection);
