#include "sample/perf.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

#define PERIOD (10 * MICROSECOND)
#define USER_PERIOD (40 * MICROSECOND) /* it interrupts in vain so often, until a call returns */
#define SAMPLE_TIMEOUT_MS 100
#define RING_SIZE ((size_t)64 * 1024)

struct record {
    struct head {
        struct perf_event_header header;
        uint64_t time, abi;
        uint64_t registers[ARCH_REGISTERS];
        uint64_t room;
    } head;
    uint8_t stack[CAPTURE_STACK_SIZE];
    uint64_t stack_size;
};

static int open_event(pid_t tid, bool user_only)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = user_only ? USER_PERIOD : PERIOD,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = arch_perf_mask(),
        .sample_stack_user = CAPTURE_STACK_SIZE,
        .wakeup_events = 1,
        .disabled = true,
        .exclude_kernel = user_only,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };

    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Without privilege, only the instants that the thread spends outside the kernel count. */
int perf_open(pid_t tid)
{
    int event = open_event(tid, false);

    return event < 0 ? open_event(tid, true) : event;
}

bool perf_trap_map(struct perf_trap *trap, int event)
{
    void *ring =
        mmap(NULL, (size_t)getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);

    if (ring == MAP_FAILED)
        alloc_cleanup_fd(&event);
    else
        *trap = (struct perf_trap){ ring, event, false };
    return ring != MAP_FAILED;
}

static uint64_t read_head(const struct perf_trap *trap)
{
    return __atomic_load_n(&trap->ring->data_head, __ATOMIC_ACQUIRE);
}

static void empty_ring(struct perf_trap *trap)
{
    __atomic_store_n(&trap->ring->data_tail, read_head(trap), __ATOMIC_RELEASE);
}

/* One that was given up on may still be armed, or may have sprung since. */
void perf_trap_arm(struct perf_trap *trap)
{
    if (trap->is_armed && read_head(trap) == trap->ring->data_tail)
        return;
    empty_ring(trap);
    trap->is_armed = ioctl(trap->event, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

static void copy_out(const struct perf_trap *trap, uint64_t at, void *buffer, size_t size)
{
    const char *data = (const char *)trap->ring + getpagesize();
    size_t first = MIN(size, RING_SIZE - at % RING_SIZE);

    memcpy(mempcpy(buffer, data + at % RING_SIZE, first), data, size - first);
}

static bool take_record(const struct perf_trap *trap, uint64_t at, const struct head *head,
                        struct capture *capture)
{
    uint64_t size;

    if (head->header.size != sizeof(struct record) || head->abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    copy_out(trap, at + offsetof(struct record, stack_size), &size, sizeof size);
    capture->registers = arch_from_perf(head->registers);
    capture->stack_address = capture->registers.value[ARCH_SP];
    capture->stack_size = MIN(size, sizeof capture->stack);
    copy_out(trap, at + sizeof *head, capture->stack, capture->stack_size);
    return true;
}

/* Notes of lost samples, and of throttling, may come before it. */
bool perf_trap_collect(struct perf_trap *trap, struct capture *capture, duration *time)
{
    struct head head;

    for (uint64_t at = trap->ring->data_tail, end = read_head(trap); at < end;
         at += MAX(head.header.size, sizeof head.header)) {
        copy_out(trap, at, &head, sizeof head);
        if (head.header.type != PERF_RECORD_SAMPLE)
            continue;

        bool is_taken = take_record(trap, at, &head, capture);
        *time = (duration)head.time;
        trap->is_armed = false;
        empty_ring(trap);
        return is_taken;
    }
    return false;
}

void perf_trap_close(struct perf_trap *trap)
{
    if (!trap->ring)
        return;
    munmap(trap->ring, (size_t)getpagesize() + RING_SIZE);
    close(trap->event);
    *trap = (struct perf_trap){ 0 };
}

bool perf_capture(pid_t tid, struct capture *capture)
{
    AUTO(perf_trap_close) struct perf_trap trap = { 0 };
    duration time;

    if (!perf_trap_map(&trap, perf_open(tid)))
        return false;
    perf_trap_arm(&trap);
    poll(&(struct pollfd){ .fd = trap.event, .events = POLLIN }, 1, SAMPLE_TIMEOUT_MS);
    return perf_trap_collect(&trap, capture, &time);
}
