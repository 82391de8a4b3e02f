#include "top/usage.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/proc.h"

#define LEAST_PERIOD (500 * MILLISECOND) /* children's times come in ticks of 10 ms */

/* The fields of proc_pid_stat(5). */
enum {
    STAT_NAME = 2,
    STAT_CUTIME = 16,
    STAT_CSTIME = 17,
    STAT_RSS = 24,
};

static uint64_t stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');

    for (int field = STAT_NAME; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

/* With its reaped children's, which in a workflow are most of the work, and which no look sees. */
static duration add_process(const struct process *process, struct card *card)
{
    char stat[1024] = "";
    struct timespec own = { 0 };
    clockid_t clock;

    proc_read(AT_FDCWD, stat, sizeof stat, "/proc/%d/task/%d/stat", process->pid,
              process->sample.live_tid);
    card->memory += stat_field(stat, STAT_RSS) * (uint64_t)getpagesize();
    if (clock_getcpuclockid(process->pid, &clock) == 0)
        clock_gettime(clock, &own);
    return duration_from_timespec(own) +
           (duration)(stat_field(stat, STAT_CUTIME) + stat_field(stat, STAT_CSTIME)) *
               (SECOND / sysconf(_SC_CLK_TCK));
}

static int percent(duration used, duration length)
{
    return (int)((MAX(used, 0) + length / 200) / (length / 100));
}

void usage_read(struct usage *usage, const struct snapshot *snapshot, struct card *card)
{
    duration now = duration_now(), cpu = 0;

    card->memory = 0;
    VEC_EACH (process, &snapshot->processes)
        cpu += add_process(process, card);
    if (!usage->read_at) {
        *usage = (struct usage){ snapshot->processes.count ? now : 0, cpu, now, cpu };
        card->cpu = CPU_UNREAD;
        ARRAY_EACH (span, card->spans)
            *span = CPU_UNREAD;
    }
    if (!usage->read_at || now - usage->read_at < LEAST_PERIOD)
        return;

    if (usage->read_at - usage->span_began_at >= CARD_SPAN) {
        memmove(card->spans, card->spans + 1, sizeof card->spans - sizeof *card->spans);
        usage->span_began_at = usage->read_at;
        usage->span_cpu = usage->cpu;
    }
    card->cpu = percent(cpu - usage->cpu, now - usage->read_at);
    card->spans[CARD_SPANS - 1] = percent(cpu - usage->span_cpu, now - usage->span_began_at);
    usage->read_at = now;
    usage->cpu = cpu;
}

duration usage_of_self(void)
{
    static const int whose[] = { RUSAGE_SELF, RUSAGE_CHILDREN };
    duration total = 0;

    ARRAY_EACH (who, whose) {
        struct rusage usage = { 0 };

        getrusage(*who, &usage);
        total += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
                 (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
    }
    return total;
}
