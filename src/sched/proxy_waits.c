#include "sched/proxy_waits.h"

static void cut_loose(struct process *process)
{
    process->takes_signals = process->may_have_alarm = false;
    process->sample.lost_thread = false;
    process->relays = true;
    VEC_EACH (thread, &process->threads) {
        thread->role = thread->tid == process->pid ? ROLE_APPLICATION : ROLE_SERVICE;
        if (thread->tid != process->pid || !thread_is_asleep(thread) ||
            thread->sample.in_filesystem)
            continue;

        /* Until it is known to wait for something in sight, it is as good as asleep. */
        wait_clear(&thread->wait);
        thread->wait = (struct wait){ .kind = WAIT_CHILD, .deadline = DEADLINE_APPLICATION };
        thread->sample.ran = false;
    }
}

void proxy_set_waits(struct snapshot *snapshot, const struct job *job)
{
    pid_t last = 0;

    VEC_EACH (proxy, &job->proxies) {
        struct process *process = snapshot_process(snapshot, proxy->pid);
        struct thread *thread = process ? process_thread(process, process->pid) : NULL;
        const struct process *lead = snapshot_process(snapshot, proxy->lead);

        if (!thread)
            continue;
        if (proxy->pid != last)
            cut_loose(process);
        last = proxy->pid;
        if (lead && lead->sample.live_tid && thread->wait.kind == WAIT_CHILD) {
            thread->wait.deadline = DEADLINE_NONE;
            wait_add_holder(&thread->wait,
                            (struct holder){ .kind = HOLDER_PROCESS, .id = lead->pid });
        }
    }
}
