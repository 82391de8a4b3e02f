/* One thread in each place that a GPU job's may be in, beside an NCCL that is linked in. */
#include <cuda.h>
#include <nccl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include <thread>

namespace c10d
{
struct ProcessGroupNCCL {
    struct WorkNCCL {
        static void wait(int)
        {
            while (cudaStreamQuery() != 0)
                usleep(1000);
        }
    };
};
} // namespace c10d

static void start(const char *name, void (*function)())
{
    std::thread thread(function);

    pthread_setname_np(thread.native_handle(), name);
    thread.detach();
}

static void set_up(int ranks)
{
    ncclUniqueId id;
    ncclComm_t comm;

    ncclGetUniqueId(&id);
    ncclCommInitRank(&comm, ranks, &id, 0);
    ncclAllReduce(comm);
}

static void block(void *)
{
    pthread_setname_np(pthread_self(), "callback");
    puts("ready");
    fflush(stdout);
    pause();
}

int main()
{
    set_up(1);
    cudaLaunchHostFunc(block, nullptr);
    start("blocking-wait", [] { c10d::ProcessGroupNCCL::WorkNCCL::wait(0); });
    start("own-poll", [] {
        while (cudaStreamQuery() != 0)
            usleep(1000);
    });
    start("set-up", [] { set_up(2); });
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    cudaDeviceSynchronize();
}
