/*
 * Anyone may start a worker, and gains nothing by it: it has only the rights and descriptors of the
 * process that executed it.
 */
#include "worker/main.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "worker/credentials.h"
#include "worker/environment.h"
#include "worker/examine.h"

void worker_main(void)
{
    struct wire in = { .reading = true }, out = { 0 };
    struct credentials credentials = { 0 };

    if (getauxval(AT_SECURE))
        _exit(WORKER_NOT_STARTED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    link_receive(&in);

    enum work work = (enum work)wire_number(&in, 0, WORK_ENVIRONMENT);
    credentials_wire(&in, &credentials);
    if (in.broken || !credentials_take(&credentials) || !link_die_with_watcher())
        _exit(WORKER_NOT_STARTED);
    prctl(PR_SET_NAME, WORKER_NAME);
    if (work == WORK_ENVIRONMENT)
        environment_serve(&in, &out);
    examine_serve(&in, &out);
}
