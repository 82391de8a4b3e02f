/* Which rank a process with a GPU is, what it has launched, and where its peers are. */
#pragma once

#include "runtime/gpu/vendor.h"
#include "runtime/runtime.h"

/* Sets the process's communicators. Their place is sought only once for each set of files. */
void peers_read_communicators(const struct inspection *inspection, const struct vendor *vendor);

/* Sets its rank, if it has one. Returns who, beside its own process, could end a wait for a GPU. */
enum reach peers_place(const struct inspection *inspection, const struct vendor *vendor);
