#include "sample/breakpoint.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sample/arch.h"

/* A breakpoint that fired at every return would make a tight loop ten times slower. */
#define MAX_HITS 1

/* Returns -1 if perf is refused, or a debugger has taken all of the thread's debug registers. */
static int open_breakpoint(pid_t tid, uint64_t address)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof event,
        .bp_type = HW_BREAKPOINT_X,
        .bp_addr = address,
        .bp_len = ARCH_BREAKPOINT_LENGTH,
        .sample_period = 1,
        .disabled = true,
        .pinned = true, /* so that a read fails if it was ever left off the CPU */
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int fd = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

    /* Half of the descriptors are left for reading the job. */
    if (fd < 0 || (fd < getdtablesize() / 2 && ioctl(fd, PERF_EVENT_IOC_REFRESH, MAX_HITS) == 0))
        return fd;
    close(fd);
    return -1;
}

static bool read_hits(int fd, uint64_t *hits)
{
    return read(fd, hits, sizeof *hits) == sizeof *hits;
}

static void do_nothing(void)
{
}

/* Silence is taken as evidence, and a virtual machine may accept a breakpoint that never fires. */
static bool do_breakpoints_fire(void)
{
    void (*volatile function)(void) = do_nothing;
    AUTO_CLOSE int fd = ARCH_BREAKPOINT_LENGTH ? open_breakpoint(0, (uintptr_t)function) : -1;
    uint64_t hits = 0;

    function();
    function();
    return fd >= 0 && read_hits(fd, &hits) && hits == MAX_HITS;
}

/* Returns whether it is still of use. Whatever else reaches the address also counts as a return. */
static bool read_breakpoint(const struct breakpoint *breakpoint, struct snapshot *snapshot)
{
    struct thread *thread = snapshot_thread(snapshot, breakpoint->tid, NULL);
    uint64_t hits = 0;

    if (!thread || thread->sample.start_time != breakpoint->start_time ||
        !read_hits(breakpoint->fd, &hits))
        return false;
    thread->sample.progressed |= hits > 0;
    thread->sample.stayed_in_call = hits == 0 && thread->wait.return_address == breakpoint->address;
    return thread->sample.stayed_in_call;
}

static void add_breakpoint(struct breakpoints *breakpoints, const struct thread *thread)
{
    uint64_t address = thread->wait.return_address;

    if (!breakpoints->is_tested)
        breakpoints->works = do_breakpoints_fire();
    breakpoints->is_tested = true;

    int fd = breakpoints->works ? open_breakpoint(thread->tid, address) : -1;
    if (fd >= 0)
        VEC_PUSH(&breakpoints->set,
                 (struct breakpoint){ thread->tid, thread->sample.start_time, address, fd });
}

void breakpoints_update(struct breakpoints *breakpoints, struct snapshot *snapshot)
{
    size_t kept = 0;

    THREAD_EACH (process, thread, snapshot)
        thread->sample.stayed_in_call = false;
    VEC_EACH (breakpoint, &breakpoints->set) {
        if (read_breakpoint(breakpoint, snapshot))
            breakpoints->set.items[kept++] = *breakpoint;
        else
            close(breakpoint->fd);
    }
    breakpoints->set.count = kept;
    THREAD_EACH (process, thread, snapshot) {
        if (thread->wait.return_address && !thread->sample.stayed_in_call && thread_is_live(thread))
            add_breakpoint(breakpoints, thread);
    }
}

void breakpoints_clear(struct breakpoints *breakpoints)
{
    VEC_EACH (breakpoint, &breakpoints->set)
        close(breakpoint->fd);
    VEC_FREE(&breakpoints->set);
}
