/*
 * Each of these waits ends on a condition variable. What it belongs to is found through the
 * waiter's stack, which also keeps stale pointers, and so counts only if it leads to the futex.
 */
#include "runtime/mono/owners.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"
#include "runtime/reader.h"

#define STACK_WORDS 192
#define MAX_JOINERS 4096
#define MAX_SLOTS 4096

struct waiter {
    const struct mono_vm *vm;
    struct thread *thread;
    uint64_t futex;
    const struct mapping *stack;
    uint64_t words[STACK_WORDS];
    size_t count;
};

static bool sleeps_on(const struct waiter *waiter, uint64_t condition)
{
    return waiter->futex - condition < sizeof(pthread_cond_t);
}

static bool is_on_stack(const struct waiter *waiter, uint64_t address)
{
    return address >= waiter->stack->start && address < waiter->stack->end;
}

static const struct thread *thread_of(const struct mono_vm *vm, uint64_t pthread)
{
    VEC_EACH (known, &vm->threads) {
        if (known->pthread == pthread)
            return known->thread;
    }
    return NULL;
}

/* Whether it is in the same wait still, now that the owner has been read. */
static bool is_still(const struct waiter *waiter)
{
    return reader_is_still(waiter->vm->inspection->target, waiter->thread);
}

static void set_owner(const struct waiter *waiter, const struct thread *owner, const char *lock)
{
    if (owner && owner != waiter->thread && is_still(waiter))
        reader_set_owner(&waiter->thread->wait, WAIT_MUTEX,
                         (struct holder){ .kind = HOLDER_THREAD, .id = owner->tid }, "%s", lock);
}

static bool is_joined_by(const struct waiter *waiter, const struct mono_thread *target)
{
    struct memory *memory = waiter->vm->memory;
    uint64_t list = memory_u64(memory, target->handle + THREAD_HANDLE_WAITERS);
    uint64_t items = memory_u64(memory, list + POINTERS_ITEMS);
    uint32_t count = memory_u32(memory, list + POINTERS_COUNT);

    for (uint64_t i = 0; i < MIN(count, MAX_JOINERS); i++) {
        if (sleeps_on(waiter, memory_item(memory, items, i)))
            return true;
    }
    return false;
}

/* Only the exit waits for several threads at once, and it goes on until all have ended. */
static void read_join(const struct waiter *waiter)
{
    struct wait *wait = &waiter->thread->wait;
    unsigned group = 0;

    VEC_EACH (target, &waiter->vm->threads) {
        struct holder holder = { .kind = HOLDER_THREAD, .id = target->thread->tid, .group = group };

        if (!is_joined_by(waiter, target) || (group == 0 && !is_still(waiter)))
            continue;
        if (group++ == 0)
            reader_set_owner(wait, WAIT_JOIN, holder, "thread");
        else
            wait_add_holder(wait, holder);
        alloc_replace(&wait->object, NULL);
    }
}

/* Events and semaphores are handles too, but have no owner. */
static bool read_handle(const struct waiter *waiter, uint64_t handle)
{
    struct memory *memory = waiter->vm->memory;

    if (!sleeps_on(waiter, handle + HANDLE_CONDITION))
        return false;

    uint32_t type = memory_u32(memory, handle + HANDLE_TYPE);
    if (type - 1 >= HANDLE_LAST_TYPE || !memory_u32(memory, handle + HANDLE_REFERENCES))
        return false;

    uint64_t mutex = memory_u64(memory, handle + HANDLE_DATA);
    if ((type == HANDLE_MUTEX || type == HANDLE_NAMED_MUTEX) &&
        memory_u32(memory, mutex + MUTEX_DEPTH) > 0)
        set_owner(waiter, thread_of(waiter->vm, memory_u64(memory, mutex + MUTEX_OWNER)), "Mutex");
    return true;
}

/* The key under which a GHashTable has that value, or 0. */
static uint64_t find_key(struct memory *memory, uint64_t table, uint64_t value)
{
    uint64_t slots = memory_u64(memory, table + HASH_SLOTS);
    uint32_t size = memory_u32(memory, table + HASH_SIZE), steps = 0;

    for (uint64_t i = 0; i < size && size < MAX_SLOTS; i++) {
        for (uint64_t slot = memory_item(memory, slots, i); slot && steps++ < MAX_SLOTS;
             slot = memory_u64(memory, slot + SLOT_NEXT)) {
            if (memory_u64(memory, slot + SLOT_VALUE) == value)
                return memory_u64(memory, slot + SLOT_KEY);
        }
    }
    return 0;
}

/* One table leads from vtables to their locks. Another leads from the threads that wait. */
static bool has_vtable_for(struct memory *memory, uint64_t table, uint64_t lock)
{
    uint64_t domain = memory_u64(memory, find_key(memory, table, lock) + VTABLE_DOMAIN);

    return domain && memory_u64(memory, memory_u64(memory, domain + DOMAIN_JIT_TABLE) +
                                            JIT_TABLE_DOMAIN) == domain;
}

static bool read_initialiser(const struct waiter *waiter, uint64_t lock)
{
    const struct mono_vm *vm = waiter->vm;

    if (!sleeps_on(waiter, lock + INITIALISER_CONDITION))
        return false;

    const struct thread *owner = thread_of(vm, memory_u64(vm->memory, lock + INITIALISER_OWNER));
    if (!owner || memory_u32(vm->memory, lock + INITIALISER_IS_DONE))
        return false;

    uint64_t table = mono_vm_find_static(vm, vm->main_thread_variable, has_vtable_for, lock);
    uint64_t vtable = find_key(vm->memory, table, lock);
    AUTO_FREE char *class =
        mono_class_name(vm->memory, memory_u64(vm->memory, vtable + VTABLE_CLASS));
    if (!class)
        return false;

    AUTO_FREE char *name = alloc_format("static constructor of %s", class);
    set_owner(waiter, owner, name);
    return true;
}

/* The object whose monitor it is, or 0. */
static uint64_t find_locked(const struct waiter *waiter, uint64_t monitor)
{
    for (size_t i = 0; i < waiter->count; i++) {
        uint64_t lock = memory_u64(waiter->vm->memory, waiter->words[i] + OBJECT_LOCK);

        if ((lock & OBJECT_IS_INFLATED) && (lock & ~(uint64_t)OBJECT_TAGS) == monitor &&
            mono_vm_domain_of(waiter->vm, waiter->words[i]))
            return waiter->words[i];
    }
    return 0;
}

/* The field that holds an object says more than its class. Objects move, but monitors do not. */
static char *name_monitor(const struct waiter *waiter, uint64_t monitor)
{
    struct memory *memory = waiter->vm->memory;
    uint64_t object = find_locked(waiter, monitor), domain = mono_vm_domain_of(waiter->vm, object);
    AUTO_FREE char *field = domain ? mono_name_static(memory, domain, object) : NULL;
    AUTO_FREE char *class = mono_class_name(memory, mono_class_of(memory, object));

    return field ? alloc_format("monitor of %s", field)
                 : alloc_format("monitor 0x%" PRIx64 "%s%s", monitor, class ? " of " : "",
                                class ?: "");
}

static bool read_monitor(const struct waiter *waiter, uint64_t monitor)
{
    struct memory *memory = waiter->vm->memory;

    if (is_on_stack(waiter, monitor) ||
        !sleeps_on(waiter, memory_u64(memory, monitor + MONITOR_CONDITION)))
        return false;

    uint32_t status = memory_u32(memory, monitor + MONITOR_STATUS);
    if (!(status >> MONITOR_WAITERS_SHIFT) || !memory_u32(memory, monitor + MONITOR_DEPTH))
        return false;
    VEC_EACH (known, &waiter->vm->threads) {
        if (known->small_id && known->small_id == (status & MONITOR_OWNER_MASK)) {
            AUTO_FREE char *name = name_monitor(waiter, monitor);
            set_owner(waiter, known->thread, name);
        }
    }
    return true;
}

/* Those that can reject a word without reading what it points to come first. */
static bool (*const readers[])(const struct waiter *waiter, uint64_t word) = {
    read_handle,
    read_initialiser,
    read_monitor,
};

static void read_lock(struct waiter *waiter)
{
    const struct inspection *inspection = waiter->vm->inspection;

    waiter->count = reader_stack_words(inspection, waiter->thread, waiter->words, STACK_WORDS);
    ARRAY_EACH (reader, readers) {
        for (size_t i = 0; i < waiter->count; i++) {
            const struct mapping *mapping = maps_at(&inspection->target->maps, waiter->words[i]);

            if (mapping && mapping->writable && (*reader)(waiter, waiter->words[i]))
                return;
        }
    }
}

void mono_set_owners(const struct mono_vm *vm)
{
    VEC_EACH (known, &vm->threads) {
        struct thread *thread = known->thread;
        struct waiter waiter = {
            .vm = vm,
            .thread = thread,
            .futex = reader_futex(thread),
            .stack = maps_at(&vm->inspection->target->maps, thread->sample.call.sp),
        };

        if (!waiter.futex || !waiter.stack || thread->wait.kind == WAIT_SEMAPHORE)
            continue;
        if (is_on_stack(&waiter, waiter.futex))
            read_join(&waiter);
        else
            read_lock(&waiter);
    }
}
