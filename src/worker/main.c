/*
 * Anyone may start a worker, and gains nothing by it: it has only the rights and descriptors of the
 * process that executed it.
 */
#include "worker/main.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "worker/credentials.h"
#include "worker/environment.h"
#include "worker/examine.h"

static void become_worker(const struct credentials *credentials)
{
    if (!credentials_take(credentials) || !link_die_with_watcher())
        _exit(WORKER_NOT_STARTED);
    prctl(PR_SET_NAME, WORKER_NAME);
}

/* It keeps the credentials of its first order. */
void worker_main(void (*sample)(struct wire *in, struct wire *out))
{
    struct catalog *catalog = catalog_new();
    struct examiner *examiner = examine_begin(catalog);

    if (getauxval(AT_SECURE))
        _exit(WORKER_NOT_STARTED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    for (bool is_first = true;; is_first = false) {
        AUTO(wire_clear) struct wire in = { .reading = true, .catalog = catalog };
        AUTO(wire_clear) struct wire out = { 0 };
        struct credentials credentials = { 0 };
        struct link_fds fds;

        link_receive_order(&in, &fds);

        enum work work = (enum work)wire_number(&in, 0, WORK_ENVIRONMENT);
        credentials_wire(&in, &credentials);
        if (in.broken)
            _exit(WORKER_NOT_STARTED);
        if (is_first)
            become_worker(&credentials);
        free(credentials.status);
        if (work == WORK_ENVIRONMENT)
            environment_serve(&in, &out, &fds);
        else if (work == WORK_SAMPLE)
            sample(&in, &out);
        else
            examine_serve(examiner, &in, &out, &fds);
    }
}
