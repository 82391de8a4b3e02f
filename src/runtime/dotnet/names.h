/* What CoreCLR's types and methods are called. */
#pragma once

#include "runtime/dotnet/code_map.h"

/* Of a MethodTable. The caller owns it; NULL if it is not known. */
char *clr_type_name(const struct clr *clr, uint64_t type);

/* A frame for a MethodDesc. It has no function if that is not known. */
struct frame clr_method_frame(const struct clr *clr, uint64_t method, struct catalog *catalog);

/* The same with its file and line, where they can be known. */
struct frame clr_function_frame(const struct clr *clr, const struct inspection *inspection,
                                const struct clr_function *function);
