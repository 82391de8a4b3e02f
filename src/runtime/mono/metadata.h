/* The names in an assembly's tables (ECMA-335, II.22), for methods that Mono has not loaded. */
#pragma once

#include "sample/memory.h"

/* "System.Threading.Thread:Join" for a row of MethodDef, or NULL. The caller owns it. */
char *mono_metadata_name(struct memory *memory, uint64_t image, uint32_t row);
