/*
 * Go. A blocked goroutine has no thread. Timers and descriptors show as one thread's epoll call,
 * and the rest of the threads are idle. The process ends with main, so it has no exit to hang in.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "runtime/callback.h"
#include "runtime/go/gotimers.h"
#include "runtime/reader.h"
#include "sample/clock.h"

#define MAX_TASKS 20000
#define STACK_END 8 /* in a goroutine */
#define OBJECT_WORDS 16
#define LEFT_PAGES 7
#define PAGE 4096

/* In runtime.sig, after the futex on which os/signal's loop sleeps, and the pending signals. */
#define WANTED_SIGNALS 20

struct go {
    struct gomodule module;
    struct golayout layout;
    bool is_known;
    struct goroutines goroutines;
    uint64_t
        left_pages[LEFT_PAGES]; /* of the goroutines' stacks that threads were last seen to leave */
};

static bool page_has(const struct inspection *inspection, uint64_t address, const char *bytes,
                     size_t size)
{
    char page[4096];

    return memory_read(inspection->target->memory, address, page, sizeof page) &&
           memmem(page, sizeof page, bytes, size);
}

/* Stripping keeps both marks. A build may leave out the note, and C's data may precede the other.
 */
static bool is_go(const struct inspection *inspection)
{
    static const char note[] = "\4\0\0\0Go\0", build_info[] = "\xff Go buildinf:";

    VEC_EACH (mapping, &inspection->target->maps.mappings) {
        if (strcmp(mapping->path, inspection->target->program) != 0)
            continue;
        if (mapping->offset == 0 && page_has(inspection, mapping->start, note, sizeof note))
            return true;
        if (mapping->writable)
            return page_has(inspection, mapping->start, build_info, sizeof build_info - 1);
    }
    return false;
}

static bool open_go(const struct inspection *inspection)
{
    struct go *go = inspection->state;

    if (!is_go(inspection))
        return false;
    go->is_known = gomodule_read(&go->module, inspection->target, inspection->snapshot->catalog) &&
                   golayout_read(&go->layout, &go->module);
    if (go->is_known)
        inspection->code->compiler = (struct compiler){ &go->module, .read_rule = gocode_rule };
    else
        reader_give_up(inspection,
                       "its Go runtime is not one of 1.19 to 1.26, or has yet to start");
    return true;
}

static void close_go(void *state)
{
    struct go *go = state;

    gomodule_clear(&go->module);
    VEC_FREE(&go->goroutines.list);
}

static const struct goroutines *goroutines_of(const struct inspection *inspection)
{
    return &((const struct go *)inspection->state)->goroutines;
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct go *go = inspection->state;

    if (!go->is_known)
        return;
    thread->stack = goframes_of_trace(&go->module, inspection->code, trace);

    /* C code runs on the thread's own stack, and its callers are on the goroutine's. */
    const struct stack *inner = thread->stack;
    uint64_t left = thread_is_asleep(thread) ? 0 : goframes_find_left_stack(inner, trace);
    const struct stack *outer = left ? goframes_from(&go->module, inspection->code, left) : NULL;
    if (outer) {
        go->left_pages[left / PAGE % LEFT_PAGES] = left;
        thread->stack = reader_splice(inspection, outer, 0, 0, inner->frames, inner->count);
        return;
    }
    if (!text_matches(inner->count ? inner->frames[inner->count - 1].function : NULL,
                      "runtime.asmcgocall"))
        return;
    if (go->goroutines.list.count == 0)
        goroutines_read(&go->goroutines, &go->layout, inspection);

    const struct goroutine *caller = goroutines_on(&go->goroutines, thread);
    if (caller && caller->wait == GO_CALL)
        thread->stack =
            reader_splice(inspection, goframes_at(&go->module, inspection->code, caller->position),
                          0, 0, inner->frames, inner->count);
}

/* Nothing cheap tells which goroutine a thread runs, but those that ran lately are likely to. */
static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    struct go *go = inspection->state;

    go->goroutines.list.count = 0;
    ARRAY_EACH (page, go->left_pages) {
        if (*page && !thread_is_asleep(thread))
            memory_u64(inspection->target->memory, *page);
    }
    return PIN_PART;
}

static bool is_in_go_code(const struct inspection *inspection, const struct thread *thread)
{
    const struct go *go = inspection->state;
    uint64_t pc = thread->sample.call.pc;
    const struct mapping *code = maps_at(&inspection->target->maps, pc);

    if (!thread_is_asleep(thread))
        return false;
    return go->is_known ? pc >= go->module.text && pc < go->module.text_end
                        : code && strcmp(code->path, inspection->target->program) == 0;
}

/* The thread that waits for descriptors and timers, or NULL. */
static struct thread *find_poller(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->wait.kind == WAIT_POLL && is_in_go_code(inspection, thread) &&
            !goroutines_on(goroutines_of(inspection), thread))
            return thread;
    }
    return NULL;
}

/* The timers say when it could time out, and the poller who could make a descriptor ready. */
static struct wait wait_of(const struct inspection *inspection, const struct goroutine *goroutine,
                           const struct stack *stack, bool has_poller)
{
    const struct go *go = inspection->state;

    if (!goroutine->reason)
        return (struct wait){ WAIT_NONE };

    struct wait wait = {
        .kind = goroutine_wait_kind(goroutine, stack),
        .call = alloc_string_or_null(goroutine->reason->text),
        .object = inspection->is_shown ? goroutine_object(goroutine, &go->layout) : NULL,
        .reach = goroutine->wait == GO_UNKNOWN || (goroutine->wait == GO_IO && !has_poller)
                     ? REACH_OUTSIDE
                     : REACH_JOB,
    };
    wait_add_holder(&wait, (struct holder){ HOLDER_SHARER, .id = inspection->process->pid });
    return wait;
}

static const struct stack *stack_of(const struct inspection *inspection,
                                    const struct goroutine *goroutine)
{
    struct go *go = inspection->state;
    const struct thread *thread = goroutine->thread;

    if (thread && thread->stack && thread->sample.detail == DETAIL_SHOWN &&
        (!goroutine->position.pc || reader_is_still(inspection->target, thread)))
        return thread->stack;
    return goroutine->position.pc ? goframes_at(&go->module, inspection->code, goroutine->position)
                                  : NULL;
}

static uint64_t mark_wait(const struct golayout *layout, const struct goroutine *goroutine)
{
    if (!goroutine->reason || layout->offsets[G_TURNS] == GO_ABSENT)
        return 0;
    return goroutine->position.sp << 8 | (uint8_t)golayout_get(layout, goroutine->address, G_TURNS);
}

static bool read_timers(const struct inspection *inspection, const struct thread *poller)
{
    const struct go *go = inspection->state;
    timer_vec *timers = &inspection->process->timers;
    bool is_whole = gotimers_read(timers, &go->layout, &go->goroutines,
                                  clock_read(inspection->target, CLOCK_MONOTONIC));

    /* A loop sets a new timer for each turn, which shows as a poller that wakes to no effect. */
    VEC_EACH (timer, timers) {
        if (poller && !timer->period && timer->due <= poller->history.period)
            timer->period = poller->history.period;
    }
    return is_whole;
}

/* The threads and the timers tell whether any of those beyond the limit can run. */
static bool read_tasks(const struct inspection *inspection)
{
    struct go *go = inspection->state;
    task_vec *tasks = &inspection->process->tasks;
    const struct goroutines *all = &go->goroutines;

    if (!go->is_known)
        return false;
    goroutines_read(&go->goroutines, &go->layout, inspection);

    const struct thread *poller = find_poller(inspection);
    VEC_EACH (goroutine, &all->list) {
        if (!goroutine->is_task || tasks->count >= MAX_TASKS)
            continue;

        const struct stack *stack = inspection->is_shown ? stack_of(inspection, goroutine) : NULL;
        struct task *task =
            VEC_PUSH(tasks, (struct task){
                                .id = goroutine->id,
                                .is_main = goroutine->id == MAIN_GOROUTINE,
                                .thread = goroutine->thread ? goroutine->thread->tid : 0,
                                .wait = wait_of(inspection, goroutine, stack, poller != NULL),
                                .wait_mark = mark_wait(&go->layout, goroutine),
                                .stack = stack,
                            });
        snprintf(task->name, sizeof task->name, "goroutine %" PRIu64, goroutine->id);
    }
    return read_timers(inspection, poller) && all->is_whole;
}

/* Those that the program has asked for, if a goroutine would notice one. Unknown means all. */
static uint64_t read_awaited_signals(const struct inspection *inspection)
{
    const struct goroutines *all = goroutines_of(inspection);
    const struct thread *loop = all->signal_loop ? all->signal_loop->thread : NULL;
    uint64_t futex = loop ? reader_futex(loop) : 0;
    uint32_t words[3]; /* bit N is signal N */

    if (all->is_whole && !all->awaits_signal)
        return 0;
    if (!futex ||
        !memory_read(inspection->target->memory, futex + WANTED_SIGNALS, words, sizeof words))
        return ALL_SIGNALS;
    return words[0] >> 1 | (uint64_t)words[1] << 31 | (uint64_t)words[2] << 63;
}

/* Whether only a thread's call or a signal can wake a goroutine, and none woke during the reading.
 */
static bool has_nothing_to_poll(const struct inspection *inspection)
{
    const struct process *process = inspection->process;

    if (process->has_unread_tasks || process->timers.count > 0 ||
        goroutines_of(inspection)->awaits_io)
        return false;
    VEC_EACH (thread, &process->threads) {
        if (thread_is_live(thread) && !reader_is_still(inspection->target, thread))
            return false;
    }
    return true;
}

/* For a thread that sleeps in the runtime, with no task on it. */
static enum thread_role role_of_idle(const struct thread *thread, bool polls_in_vain)
{
    /* Only sysmon sleeps for a time. */
    if (thread->wait.kind == WAIT_SLEEP ||
        (thread->wait.kind == WAIT_FUTEX && thread->wait.deadline != DEADLINE_NONE))
        return ROLE_SERVICE;
    if (thread->wait.kind != WAIT_FUTEX)
        return ROLE_APPLICATION;

    /* The collector wakes idle threads every 2 minutes, but one that just ran may hold a timer. */
    return thread->sample.ran && !polls_in_vain ? ROLE_DELEGATE : ROLE_SERVICE;
}

/* Any thread may run the goroutines of a library's timers. */
static void start_search(struct callback_search *search, const struct thread *thread)
{
    const struct inspection *inspection = search->inspection;
    const struct process *process = inspection->process;

    (void)thread;
    VEC_EACH (goroutine, &goroutines_of(inspection)->list) {
        const struct task *task = process_task(process, goroutine->id);
        uint64_t end = memory_u64(inspection->target->memory, goroutine->address + STACK_END);

        if (task && task_is_timed(process, task) && stack_is_librarys(task->stack, NULL))
            callback_add_words(search, goroutine->position.sp,
                               (end - goroutine->position.sp) / WORD);
    }
}

/* Constants lie close together. A function's has its code first; an interface's table, fourth. */
static const char *visit(struct callback_search *search, uint64_t address)
{
    struct gomodule *module = &((struct go *)search->inspection->state)->module;
    const struct mapping *mapping = maps_at(&search->inspection->target->maps, address);
    const struct goplace *place = mapping->executable ? gocode_place(module, address) : NULL;

    if (place)
        return frame_is_own(place->frames) && !text_matches(place->frames->function, "type[.:]*")
                   ? place->frames->function
                   : NULL;
    callback_add_words(search, address, mapping->writable ? OBJECT_WORDS : 1);
    if (!mapping->writable && !gocode_function(module, memory_u64(module->memory, address)))
        callback_add_words(search, address + 3 * WORD, 1);
    return NULL;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    bool polls_in_vain = has_nothing_to_poll(inspection);

    /* Only a `select` awaits anything beside its timer. */
    VEC_EACH (task, &process->tasks) {
        if (text_matches(task->wait.call, "chan receive") && task_is_timed(process, task))
            task->wait.kind = WAIT_SLEEP;
    }
    callback_find(inspection, &(struct callback_reader){ 4, start_search, visit });
    process->reserved_signals &= ~read_awaited_signals(inspection);
    VEC_EACH (thread, &process->threads) {
        const struct goroutine *goroutine = goroutines_on(goroutines_of(inspection), thread);

        thread->is_daemon = goroutine && goroutine->is_task && goroutine->id != MAIN_GOROUTINE;
        if (goroutine && goroutine->is_task)
            thread->role = ROLE_APPLICATION;
        else if (is_in_go_code(inspection, thread))
            thread->role = role_of_idle(thread, polls_in_vain);
    }

    /* It may be the main thread, which stands for the process whatever its role. */
    struct thread *poller = polls_in_vain ? find_poller(inspection) : NULL;
    if (poller) {
        poller->role = ROLE_SERVICE;
        poller->wait.deadline = poller->wait.deadline ? DEADLINE_RETRY : DEADLINE_NONE;
        poller->wait.reach = REACH_JOB;
        poller->wait.holders.count = 0;
        wait_add_holder(&poller->wait, (struct holder){ HOLDER_SHARER, .id = process->pid });
    }
}

const struct runtime go_runtime = {
    .name = "go",
    .functions = "runtime.*",
    .reserved_signals = ALL_SIGNALS,
    .state_size = sizeof(struct go),
    .open = open_go,
    .frames = add_frames,
    .pin = pin,
    .tasks = read_tasks,
    .classify = classify,
    .close = close_go,
};
