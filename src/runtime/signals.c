/* Runtimes and libraries that need no more than to have their own signal handlers known. */
#include "runtime/runtime.h"

static const struct {
    const char *files;
    uint64_t signals;
} owners[] = {
    { "libreadline.so*|libedit.so*|libncurses*",
      SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGCONT) },
    { "libucs.so*", SIGNAL_BIT(SIGHUP) },               /* it turns on UCX's debug output */
    { "libmpich*|libmpi.so.12*", SIGNAL_BIT(SIGUSR1) }, /* Hydra's word that a rank has died */
    { "libgc.so*|libmonoboehm*|mono-boehm", SIGNAL_BIT(SIGPWR) }, /* the collector stops threads */
};

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    ARRAY_EACH (owner, owners) {
        if ((process->caught_signals & owner->signals) &&
            maps_find_code(&inspection->target->maps, owner->files))
            process->reserved_signals |= owner->signals;
    }
}

const struct runtime signals_runtime = {
    .classify = classify,
};
