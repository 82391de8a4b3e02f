/* libcuda.so.1. No thread plays the GPU: whoever waits for the stream, and the event handler,
 * retire the work that is due. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "state.h"

enum {
    QUEUE_LENGTH = 1024,
    TICK_MS = 100,
    NOT_READY = 600
};

struct work {
    struct kernel kernel;
    void (*callback)(void *); /* instead of the kernel */
    void *argument;
    int64_t launched_ms;
    bool has_started;
    unsigned has_returned;
};

static struct work queue[QUEUE_LENGTH];
static atomic_uint launched, retired;
static int64_t free_since_ms;
static atomic_flag is_retiring = ATOMIC_FLAG_INIT;
static pthread_mutex_t launching = PTHREAD_MUTEX_INITIALIZER;
static sem_t callback_is_due;
static _Atomic(sem_t *) sleeper; /* posted when the stream is empty */
static enum schedule schedule;
static struct state *state;

static void start_thread(void *(*function)(void *), const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        errx(1, "cannot start a thread");
    if (name)
        pthread_setname_np(thread, name);
}

static struct pollfd silent_pipe(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(1, "pipe");
    return (struct pollfd){ .fd = ends[0], .events = POLLIN };
}

static struct pollfd silent_eventfd(void)
{
    return (struct pollfd){ .fd = eventfd(0, EFD_CLOEXEC), .events = POLLIN };
}

static bool is_over(struct work *work)
{
    const struct kernel *kernel = &work->kernel;
    int64_t start = work->launched_ms > free_since_ms ? work->launched_ms : free_since_ms;
    int64_t end = start + kernel->ms;
    if (!work->has_started) {
        work->has_started = true;
        if (kernel->arrivals)
            __atomic_add_fetch(kernel->arrivals, 1, __ATOMIC_SEQ_CST);
        if (work->callback) {
            sem_post(&callback_is_due);
        } else {
            state->load = kernel->load;
            state->until_ms = kernel->flag ? INT64_MAX : end;
        }
    }
    int64_t now = now_ms();
    if (now < end ||
        (kernel->flag && __atomic_load_n(kernel->flag, __ATOMIC_SEQ_CST) < kernel->target))
        return false;
    free_since_ms = kernel->flag ? now : end;
    if (!work->callback)
        state->until_ms = free_since_ms;
    return true;
}

static void retire(void)
{
    if (atomic_flag_test_and_set(&is_retiring))
        return;
    while (retired != launched && is_over(&queue[retired % QUEUE_LENGTH]))
        retired++;
    sem_t *semaphore = retired == launched ? atomic_exchange(&sleeper, NULL) : NULL;
    if (semaphore)
        sem_post(semaphore);
    atomic_flag_clear(&is_retiring);
}

static void *serve_unified_memory(void *unused)
{
    struct stat namespace = { 0 };
    stat("/proc/self/ns/pid", &namespace);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "cuda-uvmfd-%ju-%d",
                          (uintmax_t) namespace.st_ino, getpid());
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0 ||
        listen(listener, 128) != 0)
        err(1, "listen");
    struct pollfd waits[] = { silent_eventfd(),
                              silent_pipe(),
                              { .fd = listener, .events = POLLIN } };
    while (poll(waits, 3, -1) <= 0)
        continue;
    return unused;
}

/* Under with-gpu the device is /dev/zero, which is always readable but never urgent. */
static void *handle_events(void *unused)
{
    struct pollfd waits[11];
    for (int i = 0; i < 10; i++)
        waits[i] = i % 5 == 0 ? silent_eventfd()
                              : (struct pollfd){ .fd = open("/dev/nvidia0", O_RDWR | O_CLOEXEC),
                                                 .events = POLLPRI };
    waits[10] = silent_pipe();
    for (;;) {
        poll(waits, 11, TICK_MS);
        retire();
    }
    return unused;
}

static void *run_callbacks(void *unused)
{
    for (;;) {
        if (sem_wait(&callback_is_due) != 0)
            continue;
        struct work *work = &queue[retired % QUEUE_LENGTH];
        work->callback(work->argument);
        __atomic_store_n(&work->has_returned, 1, __ATOMIC_SEQ_CST);
    }
    return unused;
}

static void start_driver(void)
{
    start_thread(serve_unified_memory, "cuda00001400006");
}

static void start_callbacks(void)
{
    sem_init(&callback_is_due, 0, 0);
    start_thread(run_callbacks, NULL);
}

static void make_context(void)
{
    cuInit();
    char path[4096];
    snprintf(path, sizeof(path), STATE_FOLDER "/" STATE_PREFIX "%d", getpid());
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (file < 0 || ftruncate(file, sizeof(*state)) != 0)
        err(1, "%s", path);
    state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (state == MAP_FAILED || madvise(state, sizeof(*state), MADV_DONTFORK) != 0)
        err(1, "%s", path);
    close(file);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    state->gpu = visible ? (int)strtol(visible, NULL, 10) : 0;
    start_thread(handle_events, "cuda-EvtHandlr");
}

static void need_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_context);
}

static void spin_until_retired(unsigned count)
{
    while ((int)(count - retired) > 0) {
        retire();
        for (volatile int i = 0; i < 200; i++)
            continue;
    }
}

static void sleep_until_empty(void)
{
    static _Thread_local sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    sleeper = &semaphore;
    retire();
    while (sem_wait(&semaphore) != 0)
        continue;
}

static int synchronize(void)
{
    need_context();
    if (schedule == cudaDeviceScheduleBlockingSync)
        sleep_until_empty();
    else
        spin_until_retired(launched);
    return 0;
}

static int launch(struct work work)
{
    need_context();
    pthread_mutex_lock(&launching);
    spin_until_retired(launched + 1 - QUEUE_LENGTH);
    struct work *slot = &queue[launched % QUEUE_LENGTH];
    *slot = work;
    slot->launched_ms = now_ms();
    if (work.callback)
        slot->kernel = (struct kernel){ .flag = &slot->has_returned, .target = 1 };
    launched++;
    pthread_mutex_unlock(&launching);
    retire();
    return 0;
}

int cuInit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, start_driver);
}

int cuCtxSetFlags(enum schedule wanted)
{
    need_context();
    schedule = wanted;
    return 0;
}

int cuLaunchKernel(const struct kernel *kernel)
{
    return launch((struct work){ .kernel = *kernel });
}

int cuLaunchHostFunc(void (*function)(void *), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_callbacks);
    return launch((struct work){ .callback = function, .argument = argument });
}

int cuStreamQuery(void)
{
    need_context();
    retire();
    return retired == launched ? 0 : NOT_READY;
}

int cuStreamSynchronize(void)
{
    return synchronize();
}

int cuCtxSynchronize_v2(void)
{
    return synchronize();
}
