#include "device/readings.h"

#include <sys/param.h>

#define GPU_EACH(gpu, readings)                                                                    \
    for (__typeof__(&(readings)->gpus[0]) gpu = (readings)->gpus;                                  \
         (gpu) < (readings)->gpus + (readings)->gpu_count; (gpu)++)
#define USER_EACH(user, readings)                                                                  \
    for (__typeof__(&(readings)->users[0]) user = (readings)->users;                               \
         (user) < (readings)->users + (readings)->user_count; (user)++)

struct gpu_reading *readings_find_gpu(struct readings *readings, int index)
{
    GPU_EACH (gpu, readings) {
        if (gpu->figures.index == index)
            return gpu;
    }
    return NULL;
}

struct gpu_reading *readings_add_gpu(struct readings *readings, int index)
{
    struct gpu_reading *gpu = readings_find_gpu(readings, index);

    if (gpu || index < 0 || readings->gpu_count == READINGS_MAX_GPUS)
        return gpu;
    gpu = &readings->gpus[readings->gpu_count++];
    gpu->figures = (struct device){
        .index = index,
        .watts = DEVICE_UNREAD,
        .kernel_time = DEVICE_UNREAD,
        .own_time = DEVICE_UNREAD,
        .memory_time = DEVICE_UNREAD,
        .cores = DEVICE_UNREAD,
        .arithmetic = DEVICE_UNREAD,
    };
    return gpu;
}

struct gpu_user *readings_add_user(struct readings *readings, int index, pid_t pid)
{
    USER_EACH (user, readings) {
        if (user->index == index && user->pid == pid)
            return user;
    }
    if (pid <= 0 || !readings_find_gpu(readings, index) ||
        readings->user_count == READINGS_MAX_USERS)
        return NULL;
    readings->users[readings->user_count] = (struct gpu_user){ index, pid, DEVICE_UNREAD };
    return &readings->users[readings->user_count++];
}

void readings_bound(struct readings *readings)
{
    readings->failure[sizeof readings->failure - 1] = '\0';
    readings->gpu_count = MIN(readings->gpu_count, READINGS_MAX_GPUS);
    readings->user_count = MIN(readings->user_count, READINGS_MAX_USERS);
    GPU_EACH (gpu, readings)
        gpu->id[sizeof gpu->id - 1] = gpu->name[sizeof gpu->name - 1] = '\0';
}

/* Of the processes that a GPU is said to have. */
struct census {
    size_t own, others;
};

static struct census count_users(const struct readings *readings, const struct snapshot *snapshot,
                                 int index)
{
    struct census census = { 0 };

    USER_EACH (user, readings) {
        if (user->index == index)
            (*(snapshot_process(snapshot, user->pid) ? &census.own : &census.others))++;
    }
    return census;
}

static const struct gpu_user *find_user(const struct readings *readings, int index, pid_t pid)
{
    USER_EACH (user, readings) {
        if (user->pid == pid && (index == DEVICE_UNREAD || user->index == index))
            return user;
    }
    return NULL;
}

static void add_device(struct process *process, struct catalog *catalog,
                       const struct gpu_reading *gpu, int own_time, bool is_shared)
{
    struct device *device = VEC_PUSH(&process->devices.list, gpu->figures);

    device->id = *gpu->id ? catalog_string(catalog, gpu->id) : NULL;
    device->name = *gpu->name ? catalog_string(catalog, gpu->name) : NULL;
    device->own_time = own_time;
    device->is_shared = is_shared;
}

/*
 * In a container, a driver may list no process, or give the host's pids. Any GPU may then be the
 * job's, and any process on it. But if one of the job's is listed then all would be, so one that is
 * not, such as a launcher that has only loaded the driver, runs no kernel.
 */
void readings_assign(const struct readings *readings, struct snapshot *snapshot, duration read_at)
{
    size_t open = 0;
    bool has_own_pids = false;

    VEC_EACH (process, &snapshot->processes) {
        process->devices.list.count = 0;
        if (!process->devices.is_open)
            continue;
        process->devices.read_at = read_at;
        has_own_pids |= find_user(readings, DEVICE_UNREAD, process->pid) != NULL;
        open++;
    }
    GPU_EACH (gpu, readings) {
        struct census census = count_users(readings, snapshot, gpu->figures.index);

        VEC_EACH (process, &snapshot->processes) {
            if (!process->devices.is_open)
                continue;

            const struct gpu_user *user = find_user(readings, gpu->figures.index, process->pid);
            if (!has_own_pids)
                add_device(process, snapshot->catalog, gpu, DEVICE_UNREAD, census.others > open);
            else if (user || (census.own && !find_user(readings, DEVICE_UNREAD, process->pid)))
                add_device(process, snapshot->catalog, gpu, user ? user->own_time : 0,
                           census.others > 0);
        }
    }
}
