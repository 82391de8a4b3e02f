/* What nvidia-smi prints, and what each process is then given. nvidia-smi/ has an H100's output. */
#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "model/job_devices.h"
#include "os/proc.h"
#include "unit.h"

#define GPUS                                                                                       \
    "$ nvidia-smi --query-gpu\n"                                                                   \
    "index, uuid, name, utilization.gpu [%], utilization.memory [%], power.draw [W]\n"
#define USERS "$ nvidia-smi --query-compute-apps\ngpu_uuid, pid\n"
#define SHARES "$ nvidia-smi pmon\n# gpu  pid  type  sm  mem  enc  dec  command\n"
#define TWO_GPUS GPUS "0, GPU-a, Tesla T4, 100, 0, 30.5\n1, GPU-b, Tesla T4, 0, 0, 9.2\n"

/* What follows the first command of a session that has the same first word. */
static char *replay(void *session, const char *arguments)
{
    AUTO_FREE char *command =
        alloc_format("$ nvidia-smi %.*s", (int)strcspn(arguments, "= "), arguments);
    const char *start = strstr(session, command);

    if (!start || (strstr(arguments, "--gpm-metrics") && !strstr(start, "--gpm-metrics")))
        return NULL;
    start = strchr(start, '\n') + 1;
    return alloc_format("%.*s", (int)strcspn(start, "$"), start);
}

/* `pids` ends with 0, and each of them has a device open. */
static struct snapshot read_session(const char *session, const pid_t *pids)
{
    AUTO_FREE struct readings *readings = alloc_zeroed(1, sizeof *readings);
    struct snapshot job;

    snapshot_init(&job);
    for (; *pids; pids++)
        VEC_PUSH(&job.processes, (struct process){ .pid = *pids, .devices.is_open = true });
    nvidia_vendor.read(readings, replay, (void *)session);
    readings_assign(readings, &job, SECOND);
    return job;
}

static struct snapshot read_recording(const char *name, const pid_t *pids)
{
    AUTO_FREE char *session = proc_slurp(AT_FDCWD, NULL, "%s/tests/unit/nvidia-smi/%s",
                                         getenv("TEST_SRCDIR") ?: ".", name);

    assert_non_null(session);
    return read_session(session, pids);
}

#define PIDS(...) ((const pid_t[]){ __VA_ARGS__, 0 })
#define JOB AUTO(snapshot_clear) struct snapshot

/* For each GPU: "INDEX: WATTS KERNELS OWN MEMORY CORES ARITHMETIC". */
static void expect_devices(const struct snapshot *job, pid_t pid, const char *wanted)
{
    const struct device_use *use = &snapshot_process(job, pid)->devices;
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (gpu, &use->list)
        fprintf(out, "%s%d: %d %d %d %d %d %d%s", gpu == use->list.items ? "" : "; ", gpu->index,
                gpu->watts, gpu->kernel_time, gpu->own_time, gpu->memory_time, gpu->cores,
                gpu->arithmetic, gpu->is_shared ? " shared" : "");

    AUTO_FREE char *got = text_end(&text);
    assert_string_equal(got, wanted);
    assert_int_equal(use->read_at, SECOND);
}

TEST(recordings_give_the_most_of_each_figure)
{
    JOB loop = read_recording("healthy-jax-long-loop", PIDS(1098));
    JOB idle = read_recording("hung-cuda-lost-wakeup", PIDS(2246));
    JOB stalled = read_recording("hung-nccl-recv-recv", PIDS(3226, 3227));
    const struct device *gpu = loop.processes.items->devices.list.items;

    assert_string_equal(gpu->id, "GPU-00000000-0000-0000-0000-000000000000");
    assert_string_equal(gpu->name, "NVIDIA H100 80GB HBM3");
    expect_devices(&loop, 1098, "0: 600 100 99 50 -1 -1");
    expect_devices(&idle, 2246, "0: 125 0 0 0 -1 -1");
    expect_devices(&stalled, 3226, "0: 120 100 56 0 -1 -1");
    expect_devices(&stalled, 3227, "0: 120 100 42 0 -1 -1");

    AUTO_VEC device_vec shown = job_devices_list(&stalled);
    assert_int_equal(shown.count, 1);
}

TEST(a_dash_beside_a_busy_process_is_no_time)
{
    JOB job = read_recording("healthy-nccl-rank0-checkpoint", PIDS(1444, 1445));

    expect_devices(&job, 1444, "0: 124 100 0 0 -1 -1");
    expect_devices(&job, 1445, "0: 124 100 99 0 -1 -1");
}

TEST(another_jobs_process_makes_a_gpu_shared)
{
    JOB job = read_recording("healthy-nccl-rank0-evaluates", PIDS(1623));

    expect_devices(&job, 1623, "0: 408 100 14 18 -1 -1 shared");
}

TEST(the_units_are_found_by_their_headings)
{
    JOB blanks = read_session(TWO_GPUS USERS
                              "GPU-a, 7\n"
                              "$ nvidia-smi dmon --gpm-metrics\n"
                              "# gpu  pwr  sm  mem  smutil  intutil  mmaact  dram  fp64  fp32\n"
                              "# Idx    W   %    %   GPM:%    GPM:%   GPM:%  GPM:% GPM:% GPM:%\n"
                              "    0  300  99    0       -        -       -     -     -     -\n"
                              "    1  700 100   90     100       99      99    99    99    99\n"
                              "    0  290  99    0     100       97       0     3     0    94\n",
                              PIDS(7));
    JOB commas =
        read_session(TWO_GPUS USERS "GPU-b, 7\n"
                                    "$ nvidia-smi dmon --gpm-metrics\n"
                                    "#gpu, intutil, smutil, mmaact, mem\r\n1, 10, 2, 0, 0\r\n",
                     PIDS(7));

    expect_devices(&blanks, 7, "0: 300 100 -1 3 100 94");
    expect_devices(&commas, 7, "1: 9 0 0 0 2 0");
}

TEST(an_older_driver_is_sampled_without_the_units)
{
    JOB job =
        read_session(TWO_GPUS USERS "GPU-a, 7\n" SHARES "0 7 C 98 4 - - python3 train.py\n"
                                    "1 - - - - - - -\n"
                                    "$ nvidia-smi dmon\n# gpu pwr temp sm mem\n0 65 40 100 4\n",
                     PIDS(7));

    expect_devices(&job, 7, "0: 65 100 98 4 -1 -1");
}

TEST(what_is_not_told_is_unread)
{
    JOB sliced = read_session(GPUS "0, GPU-a, [Unknown Error], [N/A], [Not Supported], N/A\n" USERS
                                   "GPU-a, 7\n" SHARES "0 7 C - - - - job\n"
                                   "$ nvidia-smi dmon\n# gpu pwr sm mem\n0 - 101 -1\n0 5\n",
                              PIDS(7));
    JOB pooled = read_session(
        TWO_GPUS SHARES "0 5 C 99 0 - - nvidia-cuda-mps\n0 7 M+C - - - - job\n", PIDS(5, 7));
    JOB failed = read_session(GPUS "Unable to determine the device handle for GPU0\n", PIDS(7));

    expect_devices(&sliced, 7, "0: -1 -1 -1 -1 -1 -1");
    assert_null(sliced.processes.items->devices.list.items->name);
    expect_devices(&pooled, 7, "0: 31 100 -1 0 -1 -1");
    expect_devices(&failed, 7, "");
}

TEST(without_its_pid_a_process_may_use_any_gpu)
{
    JOB unlisted = read_session(TWO_GPUS USERS, PIDS(7));
    JOB hosts = read_session(TWO_GPUS USERS "GPU-a, 9001\nGPU-b, 9002\nGPU-b, 9003\n", PIDS(7));

    expect_devices(&unlisted, 7, "0: 31 100 -1 0 -1 -1; 1: 9 0 -1 0 -1 -1");
    expect_devices(&hosts, 7, "0: 31 100 -1 0 -1 -1; 1: 9 0 -1 0 -1 -1 shared");
}

TEST(a_launcher_that_is_not_listed_runs_no_kernel)
{
    JOB job = read_session(TWO_GPUS USERS "GPU-a, 8\nGPU-b, 9\n", PIDS(7, 8));

    expect_devices(&job, 7, "0: 31 100 0 0 -1 -1");
    expect_devices(&job, 8, "0: 31 100 -1 0 -1 -1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recordings_give_the_most_of_each_figure),
        cmocka_unit_test(a_dash_beside_a_busy_process_is_no_time),
        cmocka_unit_test(another_jobs_process_makes_a_gpu_shared),
        cmocka_unit_test(the_units_are_found_by_their_headings),
        cmocka_unit_test(an_older_driver_is_sampled_without_the_units),
        cmocka_unit_test(what_is_not_told_is_unread),
        cmocka_unit_test(without_its_pid_a_process_may_use_any_gpu),
        cmocka_unit_test(a_launcher_that_is_not_listed_runs_no_kernel),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
