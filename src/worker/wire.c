#include "worker/wire.h"

#include <string.h>

#include "base/alloc.h"

#define MAX_STRING 8192
#define MAX_ITEMS 65536

static void transfer(struct wire *wire, void *bytes, size_t size)
{
    if (!wire->reading) {
        if (wire->size + size > wire->capacity) {
            wire->capacity = 2 * (wire->size + size);
            wire->data = alloc_resize(wire->data, wire->capacity, 1);
        }
        memcpy(wire->data + wire->size, bytes, size);
        wire->size += size;
    } else if (!wire->broken && size <= wire->size - wire->position) {
        memcpy(bytes, wire->data + wire->position, size);
        wire->position += size;
    } else {
        memset(bytes, 0, size);
        wire->broken = true;
    }
}

uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t limit)
{
    transfer(wire, &value, sizeof value);
    wire->broken |= value > limit;
    return value > limit ? 0 : value;
}

/* Writes `text`, cut at the limit, and returns NULL; or reads a string that the caller owns. */
static char *transfer_string(struct wire *wire, const char *text)
{
    size_t size = wire_number(wire, text ? strnlen(text, MAX_STRING) + 1 : 0, MAX_STRING + 1);
    char *copy = wire->reading && size > 0 ? alloc_zeroed(size, 1) : NULL;
    char *bytes = wire->reading ? copy : (char *)text;

    if (bytes)
        transfer(wire, bytes, size - 1);
    return copy;
}

static void owned_string(struct wire *wire, char **text)
{
    char *read = transfer_string(wire, *text);
    if (wire->reading)
        alloc_replace(text, read);
}

static void catalogued_string(struct wire *wire, const char **text)
{
    AUTO_FREE char *read = transfer_string(wire, *text);
    if (wire->reading)
        *text = catalog_string(wire->catalog, read);
}

/* Makes a vector that is being read as long as the one that was written. */
#define WIRE_LENGTH(wire, vec)                                                                     \
    for (size_t count = wire_number(wire, (vec)->count, MAX_ITEMS); (vec)->count < count;)         \
    VEC_PUSH(vec, (__typeof__(*(vec)->items)){ 0 })

static void wire_module(struct wire *wire, const struct module **module)
{
    struct module copy = *module ? **module : (struct module){ 0 };

    catalogued_string(wire, &copy.path);
    catalogued_string(wire, &copy.build_id);
    if (wire->reading)
        *module = catalog_module(wire->catalog, copy.path, copy.build_id);
}

/* Most frames are in the same module as the one before, which is `usual`. */
static void wire_frame(struct wire *wire, struct frame *frame, const struct module *usual)
{
    if (wire_number(wire, frame->module == usual, true))
        frame->module = usual;
    else
        wire_module(wire, &frame->module);
    catalogued_string(wire, &frame->function);
    catalogued_string(wire, &frame->file);
    WIRE(wire, frame->offset, UINT64_MAX);
    WIRE(wire, frame->line, UINT32_MAX);
    WIRE(wire, frame->kind, frame_kind_names.count - 1);
    WIRE(wire, frame->guessed, true);
    WIRE(wire, frame->inlined, true);
    WIRE(wire, frame->in_runtime, true);
}

void wire_stack(struct wire *wire, const struct stack **stack)
{
    struct frame frames[STACK_MAX_FRAMES];
    struct stack copy = wire->reading ? (struct stack){ .frames = frames } : **stack;

    WIRE(wire, copy.count, STACK_MAX_FRAMES);
    WIRE(wire, copy.complete, true);
    WIRE(wire, copy.truncated, true);
    for (size_t i = 0; i < copy.count; i++) {
        frames[i] = wire->reading ? (struct frame){ 0 } : copy.frames[i];
        wire_frame(wire, &frames[i], i > 0 ? frames[i - 1].module : NULL);
    }
    if (wire->reading)
        *stack = catalog_stack(wire->catalog, &copy);
}

static void wire_wait(struct wire *wire, struct wait *wait)
{
    if (wire->reading)
        wait_clear(wait);
    WIRE(wire, wait->kind, WAIT_OTHER);
    WIRE(wire, wait->deadline, DEADLINE_GIVE_UP);
    WIRE(wire, wait->reach, REACH_OUTSIDE);
    WIRE(wire, wait->vanished_owner, INT32_MAX);
    WIRE(wire, wait->call_site, UINT64_MAX);
    owned_string(wire, &wait->call);
    owned_string(wire, &wait->object);
    WIRE_LENGTH(wire, &wait->holders);
    VEC_EACH (holder, &wait->holders) {
        WIRE(wire, holder->kind, HOLDER_OUTSIDE);
        WIRE(wire, holder->id, UINT64_MAX);
        WIRE(wire, holder->task, UINT64_MAX);
        WIRE(wire, holder->group, MAX_ITEMS);
        WIRE(wire, holder->by_channel, true);
        WIRE(wire, holder->stray, true);
    }
}

void wire_thread(struct wire *wire, struct thread *thread)
{
    WIRE(wire, thread->role, thread_role_names.count - 1);
    WIRE(wire, thread->gap, stack_gap_names.count - 1);
    WIRE(wire, thread->in_crash_handler, true);
    WIRE(wire, thread->sample.fault, UINT32_MAX);
    WIRE(wire, thread->sample.detail, DETAIL_SHOWN);
    WIRE(wire, thread->sample.stale, true);
    WIRE(wire, thread->sample.spin_mark, UINT64_MAX);
    wire_wait(wire, &thread->wait);
}

static void wire_tasks(struct wire *wire, struct process *process)
{
    if (wire->reading) {
        task_vec_clear(&process->tasks);
        VEC_FREE(&process->timers);
    }
    WIRE_LENGTH(wire, &process->tasks);
    VEC_EACH (task, &process->tasks) {
        WIRE(wire, task->id, UINT64_MAX);
        WIRE(wire, task->thread, INT32_MAX);
        wire_wait(wire, &task->wait);
        if (wire_number(wire, task->stack != NULL, true))
            wire_stack(wire, &task->stack);
    }
    WIRE_LENGTH(wire, &process->timers);
    VEC_EACH (timer, &process->timers) {
        WIRE(wire, timer->wakes, UINT64_MAX);
        WIRE(wire, timer->due, UINT64_MAX);
        WIRE(wire, timer->period, INT64_MAX);
    }
}

void wire_process(struct wire *wire, struct process *process)
{
    catalogued_string(wire, &process->runtime);
    catalogued_string(wire, &process->untranslated);
    WIRE(wire, process->phase, process_phase_names.count - 1);
    WIRE(wire, process->rank, UINT64_MAX);
    WIRE(wire, process->world_size, INT32_MAX);
    WIRE(wire, process->exiting_thread, INT32_MAX);
    WIRE(wire, process->may_spin, true);
    WIRE(wire, process->shared_memory_hash, UINT64_MAX);
    WIRE(wire, process->program_mark, UINT64_MAX);
    WIRE(wire, process->relays, true);
    WIRE(wire, process->may_have_alarm, true);
    WIRE(wire, process->takes_signals, true);
    WIRE(wire, process->reserved_signals, UINT64_MAX);
    WIRE(wire, process->never_spins, true);
    WIRE(wire, process->has_unread_tasks, true);
    wire_tasks(wire, process);
}

void wire_strings(struct wire *wire, string_vec *strings)
{
    if (wire->reading)
        string_vec_clear(strings);
    WIRE_LENGTH(wire, strings);
    VEC_EACH (string, strings) {
        owned_string(wire, string);
        *string = *string ?: alloc_string("");
    }
}
