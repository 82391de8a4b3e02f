#include "runtime/julia/jltasks.h"

#include <sys/param.h>

#include "base/hash.h"
#include "runtime/julia/jlobject.h"
#include "runtime/reader.h"

#define MAX_THREADS 4096
#define MAX_LISTED (25 * JULIA_MAX_TASKS) /* those that have ended stay until a collection */
#define MARKED_WORDS 1024
#define OWN_TASKS "#start_profile_listener*"

/* jl_tls_states_t */
enum {
    THREAD_SLEEP_STATE = 24,
    THREAD_TASK_COUNT = 2624,
    THREAD_TASKS = 2640,
    THREAD_CURRENT_TASK = 3912,
    THREAD_ROOT_TASK = 3936,
    THREAD_PTHREAD = 4024,
};

struct thread_states {
    uint8_t sleep, collection;
};

enum {
    IS_SLEEPING = 1,
    FIRST_COLLECTOR = 3,
};

/* jl_task_t */
enum {
    TASK_QUEUE = 8,
    TASK_DONE = 24,
    TASK_START = 48,
    TASK_STATE = 56,
    TASK_ROOTS = 152,
    TASK_CONTEXT = 192,
    TASK_STACK = 200,
    TASK_STACK_SIZE = 208,
    TASK_TAG = 11 << 4, /* in place of a type */
};

/* glibc's jmp_buf and thread header on x86-64. */
enum {
    SAVED_FP = 1,
    SAVED_SP = 6,
    SAVED_PC = 7,
    POINTER_GUARD = 0x30,
    GUARD_ROTATION = 17,
};

static bool add_task(struct jltasks *tasks, struct memory *memory, uint64_t address, bool is_main)
{
    if (memory_u64(memory, address - WORD) >> 4 != TASK_TAG >> 4 ||
        tasks->list.count == JULIA_MAX_TASKS)
        return false;
    if ((uint8_t)memory_u32(memory, address + TASK_STATE) != 0 ||
        jlobject_is(memory, memory_u64(memory, address + TASK_START), OWN_TASKS))
        return true;

    struct jltask task = {
        .address = address,
        .queue = memory_u64(memory, address + TASK_QUEUE),
        .joiners = memory_u64(memory, memory_u64(memory, address + TASK_DONE)),
        .roots = memory_u64(memory, address + TASK_ROOTS),
        .is_main = is_main,
    };
    if (!jlobject_is(memory, task.queue, "IntrusiveLinkedList"))
        task.queue = 0;
    VEC_EACH (thread, &tasks->threads) {
        if (thread->task == address)
            task.host = thread;
    }
    VEC_PUSH(&tasks->list, task);
    return true;
}

/* 0 for a collector's thread, which runs no task. */
static uint64_t read_thread(struct memory *memory, uint64_t all, uint64_t index,
                            struct thread_states *states)
{
    uint64_t thread = memory_item(memory, all, index);

    return thread && memory_read(memory, thread + THREAD_SLEEP_STATE, states, sizeof *states) &&
                   states->collection < FIRST_COLLECTOR
               ? thread
               : 0;
}

bool jltasks_read(struct jltasks *tasks, const struct inspection *inspection, uint64_t states,
                  uint64_t count)
{
    struct memory *memory = inspection->target->memory;
    uint64_t all = memory_u64(memory, states), listed = 0;
    struct thread_states state;

    jltasks_clear(tasks);
    count = memory_u32(memory, count);
    for (uint64_t i = 0; i < MIN(count, MAX_THREADS); i++) {
        uint64_t address = read_thread(memory, all, i, &state);
        uint64_t pthread = memory_u64(memory, address + THREAD_PTHREAD);
        struct thread *thread = address ? reader_pthread(inspection, pthread) : NULL;

        if (!thread)
            continue;
        tasks->pointer_guard = memory_u64(memory, pthread + POINTER_GUARD);
        VEC_PUSH(&tasks->threads,
                 (struct jlthread){ thread, memory_u64(memory, address + THREAD_CURRENT_TASK),
                                    state.sleep == IS_SLEEPING });
    }

    /* Each thread lists those to which it gave a stack. */
    bool is_whole = count <= MAX_THREADS && tasks->threads.count > 0 &&
                    add_task(tasks, memory,
                             memory_u64(memory, memory_u64(memory, all) + THREAD_ROOT_TASK), true);
    for (uint64_t i = 0; is_whole && i < count; i++) {
        uint64_t address = read_thread(memory, all, i, &state);
        uint64_t list = memory_u64(memory, address + THREAD_TASKS);
        uint64_t length = address ? memory_u32(memory, address + THREAD_TASK_COUNT) : 0;

        for (uint64_t j = 0; is_whole && j < length; j++)
            is_whole = listed++ < MAX_LISTED &&
                       add_task(tasks, memory, memory_item(memory, list, j), false);
    }
    return is_whole;
}

void jltasks_clear(struct jltasks *tasks)
{
    VEC_FREE(&tasks->threads);
    VEC_FREE(&tasks->list);
}

uint64_t jltasks_roots_on(const struct jltasks *tasks, struct memory *memory,
                          const struct thread *thread)
{
    VEC_EACH (host, &tasks->threads) {
        if (host->thread == thread)
            return memory_u64(memory, host->task + TASK_ROOTS);
    }
    return 0;
}

static uint64_t read_saved(const struct jltasks *tasks, struct memory *memory, uint64_t context,
                           uint64_t index)
{
    uint64_t hidden = memory_item(memory, context, index);

    return (hidden >> GUARD_ROTATION | hidden << (64 - GUARD_ROTATION)) ^ tasks->pointer_guard;
}

bool jltask_position(const struct jltasks *tasks, const struct jltask *task, struct memory *memory,
                     struct position *position)
{
    uint64_t context = memory_u64(memory, task->address + TASK_CONTEXT);

    *position = (struct position){
        .pc = read_saved(tasks, memory, context, SAVED_PC),
        .sp = read_saved(tasks, memory, context, SAVED_SP),
        .fp = read_saved(tasks, memory, context, SAVED_FP),
    };
    return position->sp - memory_u64(memory, task->address + TASK_STACK) <
           memory_u64(memory, task->address + TASK_STACK_SIZE);
}

uint64_t jltask_mark(const struct jltask *task, struct memory *memory)
{
    uint64_t end = memory_u64(memory, task->address + TASK_STACK) +
                   memory_u64(memory, task->address + TASK_STACK_SIZE);
    uint64_t mark = hash_number(HASH_START, task->queue), words[MARKED_WORDS];
    size_t size = MIN(end - task->roots, sizeof words);

    return memory_read(memory, task->roots, words, size) ? hash_bytes(mark, words, size) : mark;
}
