/* Julia. rules/julia.rules tells its own threads. */
#include "model/signals.h"
#include "runtime/runtime.h"

const struct runtime julia_runtime = {
    .name = "julia",
    .libraries = "libjulia-internal.so*",
    .functions = "jl_*|ijl_*",
    .reserved_signals = USER_SIGNALS, /* one asks for a profile, and one suspends a thread */
};
