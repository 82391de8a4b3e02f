#include "model/job_devices.h"

#include <string.h>
#include <sys/param.h>

static int compare_places(const struct device *a, const struct device *b)
{
    return strverscmp(a->host ?: "", b->host ?: "") ?: COMPARE(a->index, b->index);
}

static int compare_devices(const void *left, const void *right)
{
    const struct device *a = left, *b = right;

    return compare_places(a, b) ?: COMPARE(a->age, b->age);
}

device_vec job_devices_list(const struct snapshot *snapshot)
{
    device_vec list = { 0 };
    size_t kept = 0;

    VEC_EACH (device, &snapshot->reported_devices)
        VEC_PUSH(&list, *device);
    if (list.count)
        return list;

    VEC_EACH (process, &snapshot->processes) {
        VEC_EACH (device, &process->devices.list) {
            struct device *copy = VEC_PUSH(&list, *device);

            copy->host = process->host;
            copy->age = MAX(snapshot->history.now - process->devices.read_at, 0);
        }
    }
    VEC_SORT(&list, compare_devices);
    VEC_EACH (device, &list) {
        if (!kept || compare_places(&list.items[kept - 1], device) != 0)
            list.items[kept++] = *device;
    }
    list.count = kept;
    return list;
}

bool job_devices_are_open(const struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        if (process->devices.is_open)
            return true;
    }
    return false;
}
