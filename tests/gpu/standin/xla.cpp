/* xla_cuda_plugin.so: JAX's two threads with long timeouts, and its compiled loop. */
#include <err.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cuda.h"

namespace absl::synchronization_internal
{
struct FutexWaiter {
    static void WaitUntil(int seconds)
    {
        int word = 0;
        timespec end;
        clock_gettime(CLOCK_MONOTONIC, &end);
        end.tv_sec += seconds;
        syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &end, NULL, FUTEX_BITSET_MATCH_ANY);
    }
};
} // namespace absl::synchronization_internal
using absl::synchronization_internal::FutexWaiter;

namespace stream_executor::gpu
{
struct StreamStatusMonitor {
    static void *MonitorLoop(void *)
    {
        for (;; cuStreamQuery())
            FutexWaiter::WaitUntil(60);
    }
};
} // namespace stream_executor::gpu

namespace xla
{
struct SlowOperationAlarm {
    static void *AlarmLoop(void *)
    {
        for (;;)
            FutexWaiter::WaitUntil(120);
    }
};

namespace gpu
{
struct WhileThunk {
    /* The host reads the condition after each round. */
    static void ExecuteOnStream(int rounds, int ms)
    {
        const kernel body = { LOAD_TENSORS, ms, NULL, 0, NULL };
        for (int round = 0; round < rounds; round++) {
            cuLaunchKernel(&body);
            cuStreamSynchronize();
        }
    }
};
} // namespace gpu
} // namespace xla

extern "C" void start_client()
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, xla::SlowOperationAlarm::AlarmLoop, NULL) != 0 ||
        pthread_create(&thread, NULL, stream_executor::gpu::StreamStatusMonitor::MonitorLoop,
                       NULL) != 0)
        errx(1, "cannot start a thread");
}

extern "C" void run_loop(int rounds, int ms)
{
    xla::gpu::WhileThunk::ExecuteOnStream(rounds, ms);
}
