/* MPI's launchers. They poll listeners, pipes and timers, but all they wait for is their ranks. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/tcp.h"
#include "runtime/command.h"

static void set_limit(const struct inspection *inspection, const char *seconds)
{
    long length = strtol(seconds, NULL, 10);

    if (length > 0 && length < DURATION_MAX / SECOND)
        command_set_limit(inspection, length * SECOND);
}

/*
 * Where its own options end is not known, so the program's --timeout is taken for one too.
 * Open MPI 5 takes abbreviations.
 */
static void read_limit(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    AUTO_FREE char *variable = command_read_variable(inspection, "MPIEXEC_TIMEOUT");

    VEC_EACH (word, &line.words) {
        if (text_matches(*word, "--timeo*=*|-timeout=*"))
            set_limit(inspection, strchr(*word, '=') + 1);
        else if (word > line.words.items &&
                 text_matches(word[-1], "--timeo|--timeou|--timeout|-timeout"))
            set_limit(inspection, *word);
    }
    set_limit(inspection, variable ?: "");
}

/* A daemon on another node may have left the ssh that started it, but it stays connected. */
static bool may_reach_other_nodes(const struct inspection *inspection)
{
    tcp_socket_vec sockets = { 0 };

    tcp_list(inspection->target->tid, &sockets);

    struct tcp_connections connections = tcp_count_connections(&sockets, inspection->target->tid);
    VEC_FREE(&sockets);
    return !connections.are_known || connections.remote > 0;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    struct thread *main_thread = process_thread(process, process->pid);

    if (!main_thread || main_thread->wait.kind == WAIT_FILESYSTEM ||
        !snapshot_await_children(inspection->snapshot, inspection->process, &main_thread->wait))
        return;
    main_thread->wait.deadline = DEADLINE_RETRY;
    main_thread->wait.reach = may_reach_other_nodes(inspection) ? REACH_OTHER_NODES : REACH_JOB;
    read_limit(inspection);
}

const struct runtime mpirun_runtime = {
    .name = "mpirun",
    .programs = "orterun|orted|prterun|prte|prted|mpirun*|mpiexec*|hydra_pmi_proxy",
    .classify = classify,
};
