/* From an address in managed code, compiled just in time or ahead of it, to its method. */
#pragma once

#include "runtime/dotnet/contract.h"

/* A method's body, or one of its exception handlers. */
struct clr_function {
    uint64_t method; /* its MethodDesc */
    uint64_t unwind_info;
    uint64_t debug_info; /* 0 for code that was compiled ahead of time */
    uint32_t offset;     /* of the address, in the method */
};

/* False if the address is in no managed method. */
bool clr_find_function(const struct clr *clr, uint64_t address, struct clr_function *function);
