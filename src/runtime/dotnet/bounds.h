/* The table in which .NET 10's compiler notes which IL each part of a method's code came from. */
#pragma once

#include "runtime/assembly/cursor.h"

/* `info` starts at a method's debug information, and may go past its end. False if unknown. */
bool clr_bounds_find(struct cursor info, uint32_t code_offset, uint32_t *il_offset);
