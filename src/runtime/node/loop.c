/* The offsets are those of uv.h, which no release of libuv 1 may change. */
#include "runtime/node/loop.h"

#include "base/text.h"
#include "runtime/reader.h"

#define MAX_HANDLES 65536
#define MAX_TASK_HEADER 32
#define STACK_WORDS 4096 /* the call's own buffer of events takes up to half */

enum {
    LOOP_HANDLES = 16,
    LOOP_EPOLL_FD = 64,
    HANDLE_DATA = 0,
    HANDLE_LOOP = 8,
    HANDLE_TYPE = 16,
    HANDLE_LINK = 32,
    HANDLE_FLAGS = 88,
    HANDLE_SIGNAL = 104,
};

enum handle_flag {
    IS_ACTIVE = 4,
    IS_REFERENCED = 8,
};

static const struct noun {
    enum uv_type type;
    const char *one, *many;
} nouns[] = {
    { UV_PROCESS, "child process", "child processes" },
    { UV_ASYNC, "worker or message port", "workers or message ports" },
    { UV_PIPE, "pipe", "pipes" },
    { UV_TCP, "TCP socket", "TCP sockets" },
    { UV_UDP, "UDP socket", "UDP sockets" },
    { UV_TTY, "terminal", "terminals" },
    { UV_POLL, "other descriptor", "other descriptors" },
    { UV_FS_EVENT, "watched file", "watched files" },
    { UV_FS_POLL, "polled file", "polled files" },
    { UV_TIMER, "timer", "timers" },
    { UV_SIGNAL, "signal handler", "signal handlers" },
};

bool uv_loop_may_hold(const struct thread *thread)
{
    return thread_is_asleep(thread) && text_matches(thread->wait.call, "epoll_*");
}

/* Its address is somewhere on the stack, and it is the one that has the call's descriptor. */
static uint64_t find_loop(const struct inspection *inspection, const struct thread *thread)
{
    struct memory *memory = inspection->target->memory;
    uint64_t words[STACK_WORDS];
    size_t count = reader_stack_words(inspection, thread, words, STACK_WORDS);

    for (const uint64_t *loop = words; loop < words + count; loop++) {
        const struct mapping *mapping = maps_at(&inspection->target->maps, *loop);

        if (mapping && mapping->writable && !mapping->shared &&
            memory_u32(memory, *loop + LOOP_EPOLL_FD) == (uint32_t)thread->sample.call.args[0] &&
            memory_u64(memory, memory_u64(memory, *loop + LOOP_HANDLES) - HANDLE_LINK +
                                   HANDLE_LOOP) == *loop)
            return *loop;
    }
    return 0;
}

/*
 * Node keeps each of V8's delayed tasks just before its timer. Some are the application's, such as
 * the timeout of Atomics.waitAsync(), so the task's class must tell, by its first virtual function.
 */
static bool is_idle_collection(const struct inspection *inspection, uint64_t timer)
{
    struct memory *memory = inspection->target->memory;
    uint64_t owner = memory_u64(memory, timer + HANDLE_DATA);

    if (owner == timer || timer - owner > MAX_TASK_HEADER)
        return false;

    uint64_t method = memory_u64(memory, memory_u64(memory, memory_u64(memory, owner)));
    struct frame frame = code_frame(inspection->code, code_site(inspection->code, method, false));
    return text_matches(frame.function, "*v8::internal::MemoryReducer::TimerTask::*");
}

static bool add_handle(struct uv_loop *loop, const struct inspection *inspection, uint64_t handle)
{
    struct memory *memory = inspection->target->memory;
    uint32_t type = memory_u32(memory, handle + HANDLE_TYPE);
    uint32_t flags = memory_u32(memory, handle + HANDLE_FLAGS);

    if (type == 0 || type >= UV_HANDLE_TYPES)
        return false;
    if (!(flags & IS_ACTIVE))
        return true;
    if (flags & IS_REFERENCED)
        loop->keepers[type]++;
    if ((flags & IS_REFERENCED) && loop->listed < ARRAY_COUNT(loop->list))
        loop->list[loop->listed++] = (struct uv_handle){ (enum uv_type)type, handle };

    /* A timer that does not keep the loop alive fires all the same, as AbortSignal.timeout() needs.
     */
    if (type == UV_TIMER && is_idle_collection(inspection, handle))
        loop->has_idle_collection = true;
    else if (type == UV_TIMER || type == UV_POLL) /* the latter may poll a timerfd */
        loop->has_other_timer = true;

    if (type == UV_SIGNAL) {
        uint32_t number = memory_u32(memory, handle + HANDLE_SIGNAL);

        if (number == 0 || number >= NSIG)
            return false;
        loop->signals |= SIGNAL_BIT(number);
    }
    return true;
}

bool uv_loop_read(struct uv_loop *loop, const struct inspection *inspection,
                  const struct thread *thread)
{
    struct memory *memory = inspection->target->memory;
    uint64_t address = find_loop(inspection, thread), link = address + LOOP_HANDLES;

    *loop = (struct uv_loop){ 0 };
    for (int i = 0; address && i < MAX_HANDLES; i++) {
        link = memory_u64(memory, link);
        if (link == address + LOOP_HANDLES)
            return true;
        if (memory_u64(memory, link - HANDLE_LINK + HANDLE_LOOP) != address ||
            !add_handle(loop, inspection, link - HANDLE_LINK))
            break;
    }
    return false;
}

char *uv_loop_describe(const struct uv_loop *loop)
{
    struct text text;
    FILE *out = text_begin(&text);
    const char *separator = " with ";

    fputs("event loop", out);
    ARRAY_EACH (noun, nouns) {
        unsigned count = loop->keepers[noun->type];

        if (count > 0) {
            fprintf(out, "%s%u %s", separator, count, count == 1 ? noun->one : noun->many);
            separator = ", ";
        }
    }
    return text_end(&text);
}
