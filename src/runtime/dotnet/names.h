/* What CoreCLR's types and methods are called. */
#pragma once

#include "runtime/dotnet/contract.h"

/* Of a MethodTable. The caller owns it; NULL if it is not known. */
char *clr_type_name(const struct clr *clr, uint64_t type);

/* A frame for a MethodDesc. It has no function if that is not known. */
struct frame clr_method_frame(const struct clr *clr, uint64_t method, struct catalog *catalog);
