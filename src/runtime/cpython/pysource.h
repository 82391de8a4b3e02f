/* Code that Python did not compile from the file that it names: a notebook's, or a Snakefile's. */
#pragma once

#include "runtime/cpython/pylayout.h"

/* Gives the frame at `address` the file and the line that its author knows it by. */
void pysource_translate(const struct pylayout *layout, uint64_t address, struct frame *frame);
