/* The parts of a report in words. The caller owns each result, and must clean it before output. */
#pragma once

#include "render/group.h"

#define DESCRIBE_FEW 4 /* how much of a list fits on a line that has more to say */

/* mono (4100), child of 4099, mono runtime, exiting */
char *describe_process(const struct process *process);

/* "worker" 4101-4103, "io" 4110 and 7 more: at most `limit` such entries. */
char *describe_members(const struct group *group, size_t limit);

/* 3 threads "worker" 4101-4103: parked, waits for a mutex (0x4040), held by 4100 */
char *describe_group(const struct group *group);

/* A task that stands for `others` more: "goroutine 7 and 3 more: waits in chan receive". */
char *describe_task(const struct process *process, const struct task *task, size_t others);

/* python3: loader (4101) */
char *describe_track(const struct track *track);

/* Why there is no stack, as a static string; or NULL. */
const char *describe_gap(enum stack_gap gap);

/* main, or [libc.so.6] if it has no name */
char *describe_function(const struct frame *frame);

/* main at job.c:12 (job+0x11a9) [guessed] */
char *describe_frame(const struct frame *frame);

/* main at job.c:12, for the one frame that says most about the job. NULL if it has no frames. */
char *describe_location(const struct stack *stack);

/* As it would be typed, cut short if it is very long. */
char *describe_command(const string_vec *command);

/* What a job did that has recovered: "had moved on by 2026-01-31 23:59:00 UTC". */
char *describe_recovery(struct recovery recovery);

/* 42.7, or 42. NULL if it has no id. */
char *describe_job_id(const struct job_identity *job);

/* As its scheduler's commands take it: 42_7 in Slurm, and 42[7] in LSF and PBS. Or NULL. */
char *describe_job_as_scheduler(const struct job_identity *job);

/* A line for each of the job's first few GPUs: "GPU 0 (H100): kernels 100%, memory 0%, 121 W". */
string_vec describe_devices(const struct snapshot *snapshot);
