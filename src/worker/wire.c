#include "worker/wire.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

/* A number takes 7 bits a byte, the lowest first. The top bit says that more follow. */
#define MORE 0x80U
#define MAX_NUMBER_SIZE 10

void wire_clear(struct wire *wire)
{
    free(wire->data);
    VEC_FREE(&wire->stacks);
    VEC_FREE(&wire->sets);
}

static void reserve(struct wire *wire, size_t size)
{
    if (wire->size + size > wire->capacity) {
        wire->capacity = MAX(2 * wire->capacity, wire->size + size);
        wire->data = alloc_resize(wire->data, wire->capacity, 1);
    }
}

void wire_expect(struct wire *wire, size_t size)
{
    wire->size = wire->position = 0;
    reserve(wire, size);
    wire->size = size;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size)
{
    if (!wire->reading) {
        reserve(wire, size);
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

static uint64_t read_number(struct wire *wire, uint64_t limit)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && wire->position < wire->size; shift += 7) {
        uint8_t byte = wire->data[wire->position++];

        value |= (uint64_t)(byte & ~MORE) << shift;
        if (byte < MORE && value <= limit)
            return value;
        if (byte < MORE)
            break;
    }
    wire->broken = true;
    return 0;
}

uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t limit)
{
    uint64_t rest = value;

    if (wire->reading)
        return wire->broken ? 0 : read_number(wire, limit);
    reserve(wire, MAX_NUMBER_SIZE);
    for (; rest >= MORE; rest >>= 7)
        wire->data[wire->size++] = (uint8_t)(rest | MORE);
    wire->data[wire->size++] = (uint8_t)rest;
    return value;
}

/* Writes `text` and returns NULL; or reads a string that the caller owns. */
static char *transfer_string(struct wire *wire, const char *text, size_t limit)
{
    size_t size = wire_number(wire, text ? strnlen(text, limit) + 1 : 0, limit + 1);
    char *copy = wire->reading && size > 0 ? alloc_zeroed(size, 1) : NULL;
    char *bytes = wire->reading ? copy : (char *)text;

    if (bytes)
        wire_bytes(wire, bytes, size - 1);
    return copy;
}

void wire_string(struct wire *wire, char **text, size_t limit)
{
    char *read = transfer_string(wire, *text, limit);
    if (wire->reading)
        alloc_replace(text, read);
}

void wire_name(struct wire *wire, const char **text)
{
    AUTO_FREE char *read = transfer_string(wire, *text, WIRE_MAX_STRING);
    if (wire->reading)
        *text = catalog_string(wire->catalog, read);
}

void wire_text(struct wire *wire, char *text, size_t size)
{
    size_t length = wire_number(wire, strnlen(text, size - 1), size - 1);

    wire_bytes(wire, text, length);
    if (wire->reading)
        text[length] = '\0';
}

static void wire_module(struct wire *wire, const struct module **module)
{
    struct module copy = *module ? **module : (struct module){ 0 };

    wire_name(wire, &copy.path);
    wire_name(wire, &copy.build_id);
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
    wire_name(wire, &frame->function);
    wire_name(wire, &frame->file);
    wire_name(wire, &frame->source);
    WIRE(wire, frame->offset, UINT64_MAX);
    WIRE(wire, frame->line, UINT32_MAX);
    WIRE(wire, frame->kind, frame_kind_names.count - 1);
    WIRE(wire, frame->is_private, true);
    WIRE(wire, frame->guessed, true);
    WIRE(wire, frame->inlined, true);
    WIRE(wire, frame->in_runtime, true);
}

static void wire_frames(struct wire *wire, const struct stack **stack)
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

/* 0 is no stack. The first number that is not yet in use is followed by its frames. */
static void wire_stack(struct wire *wire, const struct stack **stack)
{
    size_t known = wire->stacks.count, number = 0;

    if (!wire->reading && *stack) {
        for (number = known; number > 0 && wire->stacks.items[number - 1] != *stack;)
            number--;
        number = number ?: known + 1;
    }
    WIRE(wire, number, known + 1);
    if (number > known)
        wire_frames(wire, VEC_PUSH(&wire->stacks, *stack));
    if (wire->reading)
        *stack = number ? wire->stacks.items[number - 1] : NULL;
}

static void wire_holder(struct wire *wire, struct holder *holder, enum holder_kind last_kind)
{
    WIRE(wire, holder->kind, last_kind);
    WIRE(wire, holder->id, UINT64_MAX);
    WIRE(wire, holder->task, UINT64_MAX);
    WIRE(wire, holder->group, WIRE_MAX_RESULTS);
    WIRE(wire, holder->by_channel, true);
    WIRE(wire, holder->stray, true);
}

static void wire_members(struct wire *wire, const struct holder_set **set)
{
    struct holder_set copy = wire->reading ? (struct holder_set){ 0 } : **set;

    WIRE(wire, copy.is_guess, true);
    WIRE_LENGTH(wire, &copy.members, WIRE_MAX_RESULTS);
    VEC_EACH (member, &copy.members)
        wire_holder(wire, member, HOLDER_SET - 1);
    if (wire->reading) {
        *set = catalog_holders(wire->catalog, &copy);
        VEC_FREE(&copy.members);
    }
}

/* The first number that is not yet in use is followed by its members. */
static void wire_set(struct wire *wire, const struct holder_set **set)
{
    size_t known = wire->sets.count, number = 0;

    while (!wire->reading && number < known && wire->sets.items[number] != *set)
        number++;
    WIRE(wire, number, known);
    if (number == known)
        wire_members(wire, VEC_PUSH(&wire->sets, *set));
    if (wire->reading)
        *set = wire->sets.items[number];
}

static void wire_wait(struct wire *wire, struct wait *wait)
{
    if (wire->reading)
        wait_clear(wait);
    WIRE(wire, wait->kind, WAIT_OTHER);
    WIRE(wire, wait->deadline, DEADLINE_GIVE_UP);
    WIRE(wire, wait->reach, REACH_OTHER_NODES);
    WIRE(wire, wait->origin, origin_names.count - 1);
    WIRE(wire, wait->vanished_owner, INT32_MAX);
    WIRE(wire, wait->call_site, UINT64_MAX);
    WIRE(wire, wait->return_address, UINT64_MAX);
    WIRE(wire, wait->transport, TRANSPORT_ADAPTER);
    WIRE(wire, wait->may_time_out, true);
    WIRE(wire, wait->only_peers_are_outside, true);
    WIRE(wire, wait->is_managed, true);
    WIRE(wire, wait->limit, DURATION_MAX);
    WIRE(wire, wait->timeout, DURATION_MAX);
    WIRE(wire, wait->due_at, DURATION_MAX);
    WIRE(wire, wait->signals, UINT64_MAX);
    wire_string(wire, &wait->call, WIRE_MAX_STRING);
    wire_string(wire, &wait->object, WIRE_MAX_STRING);
    WIRE_LENGTH(wire, &wait->holders, WIRE_MAX_RESULTS);
    VEC_EACH (holder, &wait->holders) {
        wire_holder(wire, holder, HOLDER_SET);
        if (holder->kind == HOLDER_SET)
            wire_set(wire, &holder->set);
    }
}

void wire_thread(struct wire *wire, struct thread *thread)
{
    wire_text(wire, thread->runtime_name, sizeof thread->runtime_name);
    WIRE(wire, thread->is_daemon, true);
    WIRE(wire, thread->role, thread_role_names.count - 1);
    WIRE(wire, thread->duty, duty_names.count - 1);
    WIRE(wire, thread->has_unknown_version, true);
    WIRE(wire, thread->gap, stack_gap_names.count - 1);
    WIRE(wire, thread->in_crash_handler, true);
    WIRE(wire, thread->sample.fault, UINT32_MAX);
    WIRE(wire, thread->sample.detail, DETAIL_SHOWN);
    WIRE(wire, thread->sample.stale, true);
    WIRE(wire, thread->sample.spin_mark, UINT64_MAX);
    wire_wait(wire, &thread->wait);
    wire_stack(wire, &thread->stack);
}

static void wire_tasks(struct wire *wire, struct process *process)
{
    if (wire->reading) {
        task_vec_clear(&process->tasks);
        VEC_FREE(&process->timers);
    }
    WIRE_LENGTH(wire, &process->tasks, WIRE_MAX_RESULTS);
    VEC_EACH (task, &process->tasks) {
        WIRE(wire, task->id, UINT64_MAX);
        wire_text(wire, task->name, sizeof task->name);
        WIRE(wire, task->is_main, true);
        WIRE(wire, task->thread, INT32_MAX);
        wire_wait(wire, &task->wait);
        WIRE(wire, task->wait_mark, UINT64_MAX);
        wire_stack(wire, &task->stack);
    }
    WIRE_LENGTH(wire, &process->timers, WIRE_MAX_RESULTS);
    VEC_EACH (timer, &process->timers) {
        WIRE(wire, timer->wakes, UINT64_MAX);
        WIRE(wire, timer->due, UINT64_MAX);
        WIRE(wire, timer->period, INT64_MAX);
    }
}

void wire_process(struct wire *wire, struct process *process)
{
    wire_name(wire, &process->runtime);
    wire_name(wire, &process->untranslated);
    WIRE(wire, process->phase, process_phase_names.count - 1);
    WIRE(wire, process->rank, UINT64_MAX);
    WIRE(wire, process->world_size, INT32_MAX);
    WIRE(wire, process->exiting_thread, INT32_MAX);
    WIRE(wire, process->may_spin, true);
    WIRE(wire, process->shared_memory_hash, UINT64_MAX);
    WIRE(wire, process->program_mark, UINT64_MAX);
    WIRE(wire, process->relays, true);
    WIRE(wire, process->has_timer, true);
    WIRE(wire, process->limit.due_at, INT64_MAX / 4);
    WIRE(wire, process->limit.is_detached, true);
    WIRE(wire, process->lost_child.exists, true);
    WIRE(wire, process->lost_child.pid, INT32_MAX);
    WIRE(wire, process->lost_child.status, UINT16_MAX);
    WIRE(wire, process->lost_child.oom, oom_names.count - 1);
    WIRE(wire, process->only_waits, true);
    WIRE(wire, process->stopped_by_terminal, true);
    WIRE(wire, process->has_hidden_child, true);
    WIRE(wire, process->caught_signals, UINT64_MAX);
    WIRE(wire, process->reserved_signals, UINT64_MAX);
    WIRE(wire, process->never_spins, true);
    WIRE(wire, process->has_unread_tasks, true);
    wire_tasks(wire, process);
}

void wire_strings(struct wire *wire, string_vec *strings)
{
    if (wire->reading)
        string_vec_clear(strings);
    WIRE_LENGTH(wire, strings, WIRE_MAX_RESULTS);
    VEC_EACH (string, strings) {
        wire_string(wire, string, WIRE_MAX_STRING);
        *string = *string ?: alloc_string("");
    }
}

static void wire_digits(struct wire *wire, char *text, size_t size)
{
    wire_text(wire, text, size);
    wire->broken |= text[strspn(text, "0123456789")] != '\0';
}

void wire_overrides(struct wire *wire, struct job_overrides *overrides)
{
    WIRE(wire, overrides->patience, DURATION_MAX);
    WIRE(wire, overrides->spare, true);
    wire_text(wire, overrides->fault, sizeof overrides->fault);

    struct job_claims *claims = &overrides->claims;
    wire_digits(wire, claims->id, sizeof claims->id);
    wire_digits(wire, claims->array_id, sizeof claims->array_id);
    wire_digits(wire, claims->task, sizeof claims->task);
    wire_digits(wire, claims->cpus, sizeof claims->cpus);
    wire_text(wire, claims->name, sizeof claims->name);
    wire_text(wire, claims->queue, sizeof claims->queue);
    wire_text(wire, claims->account, sizeof claims->account);
    WIRE(wire, claims->is_step, true);
}
