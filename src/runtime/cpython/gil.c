#include "runtime/cpython/gil.h"

#include <pthread.h>

#include "base/hash.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/reader.h"

#define TAKERS "take_gil*|PyEval_RestoreThread|PyEval_AcquireThread|PyGILState_Ensure"

/* How struct _gil_runtime_state begins. */
struct gil {
    uint64_t interval;
    uint64_t last_holder; /* a thread's state, which stays here once it has let go */
    int32_t locked;
    uint64_t switches; /* how often `last_holder` has changed */
    pthread_cond_t released;
};

static uint64_t find_gil(const struct pylayout *layout)
{
    if (layout->obstacle)
        return 0;
    if (layout->offsets[PY_RUNTIME_GIL])
        return layout->runtime + layout->offsets[PY_RUNTIME_GIL];

    /* A free-threaded build has one too, after a word that says whether a module asked for it. */
    uint64_t gil = pylayout_follow(layout, pylayout_main_interpreter(layout), PY_INTERPRETER_GIL);
    return gil && layout->is_free_threaded ? gil + WORD : gil;
}

/*
 * A waiter wakes every 5 ms to ask again, so it is often seen running, and can use as much of the
 * CPU as a thread that works. But it cannot have had the lock while the count of switches, from
 * which its mark is made, has stayed the same.
 */
static void set_waiting(const struct inspection *inspection, struct thread *thread,
                        const struct thread *holder, uint64_t mark)
{
    if (thread_is_asleep(holder) || holder->sample.spin_mark)
        runtime_declare_spin(inspection, thread, (struct spin){ WAIT_MUTEX, .mark = mark });
    thread->wait.deadline = DEADLINE_RETRY;
    reader_set_owner(&thread->wait, WAIT_MUTEX, (struct holder){ HOLDER_THREAD, .id = holder->tid },
                     "GIL");
}

void gil_classify(const struct inspection *inspection)
{
    const struct python *python = inspection->state;
    uint64_t address = find_gil(&python->layout);
    struct gil gil = { 0 };
    bool is_held = address && memory_read(inspection->target->memory, address, &gil, sizeof gil) &&
                   gil.locked == 1;
    const struct thread *holder = is_held ? pythreads_owner(inspection, gil.last_holder) : NULL;
    uint64_t mark = hash_number(hash_number(HASH_START, address), gil.switches);

    VEC_EACH (thread, &inspection->process->threads) {
        uint64_t into_condition = reader_futex(thread) - address - offsetof(struct gil, released);
        bool waits = (address && into_condition < sizeof gil.released) ||
                     (thread_is_live(thread) && thread->history.spin_mark == mark);

        if (waits && holder && holder != thread)
            set_waiting(inspection, thread, holder, mark);
        else if (thread->wait.kind == WAIT_COND && thread->wait.deadline == DEADLINE_APPLICATION &&
                 (waits || runtime_is_called_from(thread->stack, TAKERS)))
            thread->wait.deadline = DEADLINE_RETRY;
    }
}

void gil_name_wait(const struct inspection *inspection, struct thread *thread)
{
    uint64_t address = find_gil(pythreads_layout(inspection));

    if (address &&
        reader_futex(thread) - address - offsetof(struct gil, released) < sizeof(pthread_cond_t))
        thread->wait.kind = WAIT_MUTEX;
}
