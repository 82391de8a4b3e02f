#include "sample/perf.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

#define PERIOD (20 * MICROSECOND)
#define SAMPLE_TIMEOUT_MS 100
#define RING_SIZE ((size_t)64 * 1024)

struct record {
    struct perf_event_header header;
    uint64_t abi;
    uint64_t registers[ARCH_REGISTERS];
    uint64_t room;
    uint8_t stack[CAPTURE_STACK_SIZE];
    uint64_t stack_size;
};

static int open_event(pid_t tid, bool user_only)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERIOD,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = arch_perf_mask(),
        .sample_stack_user = CAPTURE_STACK_SIZE,
        .wakeup_events = 1,
        .disabled = true,
        .exclude_kernel = user_only,
    };

    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool take_record(const struct record *record, struct capture *capture)
{
    if (record->header.type != PERF_RECORD_SAMPLE || record->header.size != sizeof *record ||
        record->abi != PERF_SAMPLE_REGS_ABI_64 || record->stack_size > sizeof record->stack)
        return false;
    capture->registers = arch_from_perf(record->registers);
    capture->stack_address = capture->registers.value[ARCH_SP];
    capture->stack_size = record->stack_size;
    memcpy(capture->stack, record->stack, record->stack_size);
    return true;
}

bool perf_capture(pid_t tid, struct capture *capture)
{
    /* Without privilege, only the instants that the thread spends outside the kernel count. */
    AUTO_CLOSE int event = open_event(tid, false);
    if (event < 0)
        event = open_event(tid, true);
    if (event < 0)
        return false;

    size_t page = (size_t)getpagesize();
    struct perf_event_mmap_page *ring =
        mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring == MAP_FAILED)
        return false;

    ioctl(event, PERF_EVENT_IOC_REFRESH, 1);
    poll(&(struct pollfd){ .fd = event, .events = POLLIN }, 1, SAMPLE_TIMEOUT_MS);

    bool taken = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) >= sizeof(struct record) &&
                 take_record((const void *)((const char *)ring + page), capture);
    munmap(ring, page + RING_SIZE);
    return taken;
}
