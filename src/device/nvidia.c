/* NVIDIA's GPUs, as nvidia-smi tells of them. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "device/columns.h"
#include "device/vendor.h"

#define LIST_GPUS                                                                                  \
    "--query-gpu=index,uuid,name,utilization.gpu,utilization.memory,power.draw "                   \
    "--format=csv,nounits"
#define LIST_USERS "--query-compute-apps=gpu_uuid,pid --format=csv,nounits"
#define SAMPLE_USERS "pmon -c 1"

/*
 * Three rows, a second apart. Only the third has the units' activity, and only from Hopper on:
 * SMs, integer, tensor, DRAM, FP64, FP32 and FP16. Older programs refuse that option.
 */
#define SAMPLE_GPUS "dmon -c 3 -s pu"
#define SAMPLE_UNITS SAMPLE_GPUS " --gpm-metrics 2,4,5,10,11,12,13"

#define PER_CENT 100
#define MAX_WATTS 100000

static void raise_to(int *figure, const struct columns *row, const char *headings, int limit)
{
    *figure = MAX(*figure, columns_number(row, headings, limit));
}

/* A kernel that only polls keeps the integer units busy, so they are no arithmetic. */
static void take_figures(struct device *device, const struct columns *row)
{
    raise_to(&device->watts, row, "power.draw|pwr", MAX_WATTS);
    raise_to(&device->kernel_time, row, "utilization.gpu|sm", PER_CENT);
    raise_to(&device->memory_time, row, "utilization.memory|mem|dram", PER_CENT);
    raise_to(&device->cores, row, "smutil", PER_CENT);
    raise_to(&device->arithmetic, row, "mmaact|fp64|fp32|fp16", PER_CENT);
}

static void copy_cell(char *to, size_t size, const char *cell)
{
    snprintf(to, size, "%s", text_matches(cell, "\\[*]|N/A") ? "" : cell);
}

static void read_gpus(struct readings *readings, char *output)
{
    AUTO_FREE char *text = output;
    AUTO(columns_clear) struct columns row = { text, .heading = "uuid" };

    while (columns_next(&row)) {
        struct gpu_reading *gpu =
            readings_add_gpu(readings, columns_number(&row, "index", INT_MAX));

        if (!gpu)
            continue;
        copy_cell(gpu->id, sizeof gpu->id, columns_text(&row, "uuid"));
        copy_cell(gpu->name, sizeof gpu->name, columns_text(&row, "name"));
        take_figures(&gpu->figures, &row);
    }
}

static void read_users(struct readings *readings, char *output)
{
    AUTO_FREE char *text = output;
    AUTO(columns_clear) struct columns row = { text, .heading = "gpu_uuid" };

    while (columns_next(&row)) {
        for (size_t i = 0; i < readings->gpu_count; i++) {
            const struct gpu_reading *gpu = &readings->gpus[i];

            if (*gpu->id && strcmp(gpu->id, columns_text(&row, "gpu_uuid")) == 0)
                readings_add_user(readings, gpu->figures.index,
                                  columns_number(&row, "pid", INT_MAX));
        }
    }
}

static void read_samples(struct readings *readings, char *output)
{
    AUTO_FREE char *text = output;
    AUTO(columns_clear) struct columns row = { text, .heading = "gpu" };

    while (columns_next(&row)) {
        struct gpu_reading *gpu = readings_find_gpu(readings, columns_number(&row, "gpu", INT_MAX));

        if (gpu)
            take_figures(&gpu->figures, &row);
    }
}

/* Of each GPU, in the order of the readings. */
struct shares {
    bool are_told[READINGS_MAX_GPUS];   /* some process has been given time */
    bool are_pooled[READINGS_MAX_GPUS]; /* under MPS, a server may be given its clients' time */
};

static void read_shares(struct readings *readings, struct shares *shares, char *output)
{
    AUTO_FREE char *text = output;
    AUTO(columns_clear) struct columns row = { text, "pid", .last = "command" };

    while (columns_next(&row)) {
        int index = columns_number(&row, "gpu", INT_MAX);
        struct gpu_user *user =
            readings_add_user(readings, index, columns_number(&row, "pid", INT_MAX));

        if (!user)
            continue;
        raise_to(&user->own_time, &row, "sm", PER_CENT);

        ptrdiff_t at = readings_find_gpu(readings, index) - readings->gpus;
        shares->are_told[at] |= user->own_time > 0;
        shares->are_pooled[at] |=
            strchr(columns_text(&row, "type"), 'M') ||
            text_starts_with(columns_text(&row, "command"), "nvidia-cuda-mps");
    }
}

/* A dash is for a process that ran nothing, and also for all where shares cannot be told. */
static void settle_shares(struct readings *readings, const struct shares *shares)
{
    for (size_t i = 0; i < readings->user_count; i++) {
        struct gpu_user *user = &readings->users[i];
        const struct gpu_reading *gpu = readings_find_gpu(readings, user->index);
        ptrdiff_t at = gpu - readings->gpus;

        if ((shares->are_pooled[at] || !shares->are_told[at]) && user->own_time == 0)
            user->own_time = DEVICE_UNREAD;
        if (gpu->figures.kernel_time == 0 || (shares->are_told[at] && !shares->are_pooled[at]))
            user->own_time = MAX(user->own_time, 0);
    }
}

static void read_all(struct readings *readings, char *(*run)(void *context, const char *arguments),
                     void *context)
{
    struct shares shares = { 0 };

    read_gpus(readings, run(context, LIST_GPUS));
    if (readings->gpu_count == 0)
        return;
    read_users(readings, run(context, LIST_USERS));
    read_shares(readings, &shares, run(context, SAMPLE_USERS));
    read_samples(readings, run(context, SAMPLE_UNITS) ?: run(context, SAMPLE_GPUS));
    read_shares(readings, &shares, run(context, SAMPLE_USERS));
    settle_shares(readings, &shares);
}

const struct vendor nvidia_vendor = { "nvidia-smi", "/dev/nvidiactl", read_all };
