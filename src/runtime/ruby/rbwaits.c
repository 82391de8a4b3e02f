#include "runtime/ruby/rbwaits.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/reader.h"
#include "runtime/ruby/rbframes.h"

#define MONITOR_MUTEX 16

struct sleeper {
    struct thread *thread;
    struct rbcontext context;
};
typedef VEC(struct sleeper) sleeper_vec;

/* Each gives a thread or a fiber. */
static uint64_t owner_of_mutex(const struct ruby *ruby, uint64_t mutex)
{
    return memory_u64(ruby->memory, rbobject_data(ruby, mutex) + ruby->layout->mutex_owner);
}

static uint64_t owner_of_monitor(const struct ruby *ruby, uint64_t monitor)
{
    return owner_of_mutex(ruby,
                          memory_u64(ruby->memory, rbobject_data(ruby, monitor) + MONITOR_MUTEX));
}

static const struct means {
    const char *methods;
    enum wait_kind kind;
    const char *object;
    uint64_t (*owner)(const struct ruby *ruby, uint64_t receiver);
} means[] = {
    { "Thread::Mutex#lock|Thread::Mutex#synchronize", WAIT_MUTEX, "Mutex", owner_of_mutex },
    { "Monitor#*enter|Monitor#*synchronize", WAIT_MUTEX, "Monitor", owner_of_monitor },
    { "Thread#join|Thread#value", WAIT_JOIN, "Thread", rbobject_data },
    { "Thread::Queue#*|Thread::SizedQueue#*", WAIT_COND, "Queue", NULL },
    { "Thread::Mutex#sleep", WAIT_COND, "ConditionVariable", NULL },
    { "IO#*write|IO#flush|IO#close", WAIT_PIPE_WRITE, NULL, NULL },
    { "Kernel[#.]sleep", WAIT_SLEEP, NULL, NULL },
};

static void correct_wait(const struct inspection *inspection, const sleeper_vec *sleepers,
                         struct thread *thread, const struct means *row, uint64_t receiver)
{
    uint64_t owner = row->owner ? row->owner(inspection->state, receiver) : 0;
    struct holder anyone = { HOLDER_SHARER, .id = inspection->process->pid }, holder = anyone;

    /* Its pipes do not block, so it polls one that is full. */
    if (row->kind == WAIT_PIPE_WRITE) {
        if (thread->wait.kind == WAIT_POLL && text_matches(thread->wait.object, "*pipe:*") &&
            !text_matches(thread->wait.object, "*,*"))
            thread->wait.kind = WAIT_PIPE_WRITE;
        return;
    }
    if (row->kind == WAIT_SLEEP) {
        if (thread->wait.deadline == DEADLINE_APPLICATION) {
            thread->wait.kind = WAIT_SLEEP;
            free(TAKE(thread->wait.object));
        }
        return;
    }
    VEC_EACH (other, sleepers) {
        if (owner && other->thread != thread &&
            (owner == other->context.thread || owner == other->context.fiber))
            holder = (struct holder){ HOLDER_THREAD, .id = other->thread->tid };
    }
    reader_set_owner(&thread->wait, row->kind, holder, "%s", row->object);
    thread->wait.is_managed = holder.kind == HOLDER_THREAD;

    /* Any thread may raise an exception in it, as Timeout does. */
    wait_add_holder(&thread->wait, anyone);
    wait_widen(&thread->wait, REACH_JOB);
}

void rbwaits_classify(const struct inspection *inspection)
{
    struct ruby *ruby = inspection->state;
    AUTO_VEC sleeper_vec sleepers = { 0 };
    struct rbcontext context;

    VEC_EACH (thread, &inspection->process->threads) {
        if (thread_is_asleep(thread) && rbcontext_find(&context, ruby, thread->sample.call.sp))
            VEC_PUSH(&sleepers, (struct sleeper){ thread, context });
    }
    VEC_EACH (sleeper, &sleepers) {
        struct thread *thread = sleeper->thread;
        struct rbcall call;
        const char *method = memory_read(ruby->memory, sleeper->context.call, &call, sizeof call)
                                 ? rbframes_name_built_in(ruby, &call)
                                 : NULL;

        ARRAY_EACH (row, means) {
            if (text_matches(method, row->methods) && thread->wait.kind != WAIT_NONE &&
                reader_is_still(inspection->target, thread))
                correct_wait(inspection, &sleepers, thread, row, call.self);
        }
    }
}
