/* What one query says of a node's GPUs, and what that means for each process of a job. */
#pragma once

#include "model/snapshot.h"

#define READINGS_MAX_GPUS 64
#define READINGS_MAX_USERS 4096

struct gpu_reading {
    char id[64], name[96];
    struct device figures; /* without its strings, or what depends on the process */
};

struct gpu_user {
    int index; /* the GPU's */
    pid_t pid;
    int own_time;
};

/* It has no pointers, since another process fills it in. */
struct readings {
    char failure[256]; /* the first, or empty; there may be some readings all the same */
    size_t gpu_count, user_count;
    struct gpu_reading gpus[READINGS_MAX_GPUS];
    struct gpu_user users[READINGS_MAX_USERS];
};

/* Each finds the entry, or adds one with nothing read. NULL if there is no room, or no such GPU. */
struct gpu_reading *readings_add_gpu(struct readings *readings, int index);
struct gpu_user *readings_add_user(struct readings *readings, int index, pid_t pid);

struct gpu_reading *readings_find_gpu(struct readings *readings, int index); /* or NULL */

/* Makes it safe to use, whatever the other process has left in it. */
void readings_bound(struct readings *readings);

/* Replaces the `devices.list` and `devices.read_at` of each process that has a device open. */
void readings_assign(const struct readings *readings, struct snapshot *snapshot, duration read_at);
