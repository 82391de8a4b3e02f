#include "sample/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

#define PAST_EVERY_DEADLINE (INT64_MAX / 4 * 3) /* the kernel shifts a clock by up to half */

/* From the machine's clock. The first kernels that have the file name the clocks by number. */
static duration read_offset(pid_t tid, clockid_t clock)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/timens_offsets", tid);
    const char *line = text && clock == CLOCK_BOOTTIME ? strchr(text, '\n') : text;
    char *numbers = line ? strchr(line, ' ') : NULL;
    struct timespec offset = { 0 };

    if (numbers) {
        offset.tv_sec = strtoll(numbers, &numbers, 10);
        offset.tv_nsec = strtol(numbers, NULL, 10);
    }
    return duration_from_timespec(offset);
}

duration clock_read(const struct target *target, clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return duration_from_timespec(time);

    AUTO_FREE char *own = proc_link(AT_FDCWD, "/proc/self/ns/time");
    AUTO_FREE char *its = own ? proc_link(AT_FDCWD, "/proc/%d/ns/time", target->tid) : NULL;
    if (!own || (its && strcmp(own, its) == 0))
        return duration_from_timespec(time);

    /* The offsets are those of the namespace that its children would get. */
    AUTO_FREE char *shown = proc_link(AT_FDCWD, "/proc/%d/ns/time_for_children", target->tid);
    if (its && shown && strcmp(its, shown) != 0)
        return PAST_EVERY_DEADLINE;
    return duration_from_timespec(time) - read_offset(getpid(), clock) +
           read_offset(target->tid, clock);
}
