#include "judge/device.h"

#include <sys/param.h>

#define FEW_CORES 5 /* per cent; a stalled collective of two ranks has 1.5 */

/* In a stall a kernel runs always or never. In between, kernels start and end. */
#define SOMETIMES 5
#define ALWAYS 90

static enum device_state state_of(const struct device *device)
{
    bool works = device->memory_time > 0 || device->arithmetic > 0 ||
                 (device->kernel_time >= SOMETIMES && device->kernel_time < ALWAYS);

    /* What a GPU does as a whole may be a stranger's work. */
    if (works && !device->is_shared)
        return DEVICE_WORKING;
    if (device->kernel_time == 0 || device->own_time == 0)
        return DEVICE_IDLE;
    if (device->kernel_time == DEVICE_UNREAD)
        return DEVICE_UNKNOWN;
    return !works && device->cores != DEVICE_UNREAD && device->cores <= FEW_CORES ? DEVICE_WAITING
                                                                                  : DEVICE_RUNNING;
}

enum device_state device_state(const struct process *process)
{
    const struct device_use *use = &process->devices;
    enum device_state state = use->is_open && use->list.count == 0 ? DEVICE_UNKNOWN : DEVICE_IDLE;

    VEC_EACH (device, &use->list)
        state = MAX(state, state_of(device));
    return state;
}
