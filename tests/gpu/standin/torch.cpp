/* libtorch_cuda.so: the threads that PyTorch 2.11 keeps beside a process group, and rank 0's
 * store. */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "cuda.h"

/* Nobody signals it. */
struct Condition {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

    __attribute__((always_inline)) void waitFor(long ms)
    {
        timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        long ns = end.tv_nsec + ms * 1000000;
        end = { end.tv_sec + ns / 1000000000, ns % 1000000000 };
        pthread_mutex_lock(&mutex);
        pthread_cond_timedwait(&cond, &mutex, &end);
        pthread_mutex_unlock(&mutex);
    }
};

namespace c10d
{
struct ProcessGroupNCCL {
    struct Watchdog {
        static void *runLoop(void *)
        {
            for (Condition stop;; stop.waitFor(100))
                cudaStreamQuery();
        }
    };

    struct HeartbeatMonitor {
        static void *runLoop(void *argument)
        {
            int store = (int)(intptr_t)argument;
            char flag[32] = {};
            for (Condition stop;; stop.waitFor(1000))
                if (send(store, flag, sizeof flag, MSG_NOSIGNAL) > 0)
                    recv(store, flag, sizeof flag, 0);
        }
    };
};

namespace detail
{
struct LibUVStoreDaemon {
    static void *run(void *argument)
    {
        int listener = (int)(intptr_t)argument, loop = epoll_create1(EPOLL_CLOEXEC);
        watch(loop, listener);
        for (epoll_event event;;) {
            char flag[32];
            if (epoll_pwait(loop, &event, 1, -1, NULL) != 1)
                continue;
            if (event.data.fd == listener)
                watch(loop, accept4(listener, NULL, NULL, SOCK_CLOEXEC));
            else if (recv(event.data.fd, flag, sizeof flag, 0) > 0)
                send(event.data.fd, flag, sizeof flag, MSG_NOSIGNAL);
            else
                close(event.data.fd);
        }
    }

    static void watch(int loop, int fd)
    {
        epoll_event event = { EPOLLIN, {} };
        event.data.fd = fd;
        epoll_ctl(loop, EPOLL_CTL_ADD, fd, &event);
    }
};
} // namespace detail
} // namespace c10d

namespace torch::autograd
{
struct ReadyQueue {
    Condition notEmpty;

    void pop()
    {
        pthread_mutex_lock(&notEmpty.mutex);
        for (;;)
            pthread_cond_wait(&notEmpty.cond, &notEmpty.mutex);
    }
};

struct Engine {
    static void thread_main()
    {
        ReadyQueue().pop();
    }

    static void *thread_init(void *)
    {
        thread_main();
        return NULL;
    }
};
} // namespace torch::autograd

static void startThread(void *(*function)(void *), int fd, const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, (void *)(intptr_t)fd) != 0)
        errx(1, "cannot start a thread");
    pthread_setname_np(thread, name);
}

extern "C" void start_store(int listener)
{
    startThread(c10d::detail::LibUVStoreDaemon::run, listener, "pt_tcpstore_uv");
}

extern "C" void start_watchdog(int store)
{
    startThread(c10d::ProcessGroupNCCL::Watchdog::runLoop, -1, "pt_nccl_watchdg");
    startThread(c10d::ProcessGroupNCCL::HeartbeatMonitor::runLoop, store, "pt_nccl_heartbt");
}

extern "C" void start_autograd()
{
    startThread(torch::autograd::Engine::thread_init, -1, "pt_autograd_0");
}
