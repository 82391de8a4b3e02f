#include "sampler/habits.h"

#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/syscalls.h"
#include "sample/capture.h"

#define FIRST_BAR (200 * MILLISECOND)
#define BAR_GROWTH 16
#define LEAST_RECORD (40 * MILLISECOND) /* on a CPU, with no offence */
#define SCRAP 512                       /* bytes in a call */

/* What computing and sleeping take in the kernel: faults and interrupts, and two switches. */
#define KERNEL_SHARE 50
#define KERNEL_TIME_OF_SLEEP (40 * MICROSECOND)
#define MOST_CREDIT (20 * MILLISECOND) /* the kernel's figure comes in ticks of 10 ms */
#define MOST_DEBT (100 * MILLISECOND)

/* A stop can only catch one of these as it begins. On x86-64 it can then be started again. */
static const long polls[] = {
    ARCH_OLD_CALL(poll),       SYS_ppoll,       ARCH_OLD_CALL(select), SYS_pselect6,
    ARCH_OLD_CALL(epoll_wait), SYS_epoll_pwait, SYS_epoll_pwait2,      SYS_restart_syscall,
};

/* A program reads its files as it starts. One that does so again will go on doing it. */
static void offend(struct habits *habits)
{
    duration now = duration_now();

    if (now >= habits->barred_until)
        habits->bar = habits->bar ? MIN(habits->bar * BAR_GROWTH, DAY) : FIRST_BAR;
    habits->barred_until = now + habits->bar;
    habits->clean_since = habits->counters.on_cpu;
}

void habits_note_sleep(struct habits *habits, const struct call *call)
{
    ARRAY_EACH (number, polls) {
        if (*number == call->number && ARCH_IS_X86_64)
            return;
    }
    if (call->status == CALL_BLOCKED && !capture_is_resumable(call->number))
        offend(habits);
}

void habits_note_hit(struct habits *habits)
{
    habits->credit -= MILLISECOND;
}

/* False if the kernel keeps no count. It has none of send and recv, but their time shows. */
static bool check_data(struct habits *habits, const struct pulse *pulse)
{
    char text[512];

    if (proc_read(pulse->tasks, text, sizeof text, "%d/io", pulse->tid) <= 0)
        return false;

    uint64_t bytes = proc_number(text, "rchar:", 10) + proc_number(text, "wchar:", 10);
    uint64_t calls = proc_number(text, "syscr:", 10) + proc_number(text, "syscw:", 10);
    if (bytes - habits->io_bytes > MAX(PIPE_BUF, SCRAP * (calls - habits->io_calls)))
        offend(habits);
    habits->io_bytes = bytes;
    habits->io_calls = calls;
    return true;
}

bool habits_allow_stop(struct habits *habits, struct pulse *pulse, const struct counters *counters)
{
    struct counters before = habits->counters;
    struct proc_stat stat;

    if (!pulse_read_stat(pulse, &stat))
        return false;

    duration earned = (counters->on_cpu - before.on_cpu) / KERNEL_SHARE +
                      (duration)(counters->runs - before.runs) * KERNEL_TIME_OF_SLEEP;
    duration spent =
        (duration)(stat.system_ticks - habits->system_ticks) * (SECOND / sysconf(_SC_CLK_TCK));
    duration credit = (before.runs ? habits->credit : MOST_CREDIT) + earned - spent;

    habits->credit = MAX(MIN(credit, MOST_CREDIT), -MOST_DEBT);
    habits->system_ticks = stat.system_ticks;
    habits->counters = *counters;
    return check_data(habits, pulse) && habits->credit >= 0 &&
           duration_now() >= habits->barred_until &&
           counters->on_cpu - habits->clean_since >= LEAST_RECORD;
}
