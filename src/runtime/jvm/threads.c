#include "runtime/jvm/threads.h"

#include "runtime/jvm/heap.h"

#define THREAD "java/lang/Thread"

/* The list may have grown since the kernel's threads were counted. */
#define NEW_THREADS 4096
#define LIST_TRIES 3

static int compare_inner_ids(const void *a, const void *b)
{
    return COMPARE(((const struct java_thread *)a)->inner_tid,
                   ((const struct java_thread *)b)->inner_tid);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread *a = ((const struct java_thread *)left)->thread;
    const struct thread *b = ((const struct java_thread *)right)->thread;

    return COMPARE(a ? a->tid : 0, b ? b->tid : 0);
}

static void add_thread(const struct vm *vm, uint64_t address, java_thread_vec *list)
{
    uint64_t os_thread = vm_word(vm, address, VM_THREAD_OS_THREAD);

    VEC_PUSH(list,
             (struct java_thread){ address, (pid_t)vm_int(vm, os_thread, VM_OS_THREAD_ID), NULL });
}

static bool try_list(const struct inspection *inspection, const struct vm *vm,
                     java_thread_vec *list)
{
    size_t limit = inspection->process->threads.count + NEW_THREADS;
    uint64_t array = vm_word(vm, 0, VM_THREADS), items = vm_word(vm, array, VM_THREADS_DATA);
    size_t count = vm_int(vm, array, VM_THREADS_LENGTH);
    bool has_any = false;

    for (size_t i = 0; i < count && i < limit; i++)
        add_thread(vm, memory_item(vm->memory, items, i), list);
    for (uint64_t next = count ? 0 : vm_word(vm, 0, VM_FIRST_THREAD); next && list->count < limit;
         next = vm_word(vm, next, VM_THREAD_NEXT))
        add_thread(vm, next, list);

    VEC_SORT(list, compare_inner_ids);
    VEC_EACH (thread, &inspection->process->threads) {
        struct java_thread key = { .inner_tid = target_inner_id(inspection->target, thread->tid) };
        struct java_thread *java = key.inner_tid ? VEC_FIND(list, &key, compare_inner_ids) : NULL;

        if (java && thread_is_live(thread)) {
            java->thread = thread;
            has_any = true;
        }
    }
    VEC_SORT(list, compare_threads);
    return has_any;
}

/* The JVM frees its list and makes a new one whenever a thread starts or ends. */
bool threads_list(const struct inspection *inspection, const struct vm *vm, java_thread_vec *list)
{
    for (int tries = 1; !try_list(inspection, vm, list); tries++) {
        if (tries == LIST_TRIES)
            return false;
        list->count = 0;
        memory_forget(vm->memory);
    }
    return true;
}

const struct java_thread *threads_find(const java_thread_vec *list, struct thread *thread)
{
    return VEC_FIND(list, &(struct java_thread){ .thread = thread }, compare_threads);
}

const struct java_thread *threads_at(const java_thread_vec *list, uint64_t address)
{
    VEC_EACH (java, list) {
        if (java->address == address && java->thread)
            return java;
    }
    return NULL;
}

/* A Thread points to its JavaThread, unless it is virtual or has ended. */
static uint64_t address_of(struct vm *vm, uint64_t object)
{
    return memory_u64(vm->memory, heap_field(vm, object, THREAD, "eetop"));
}

const struct java_thread *threads_of_object(struct vm *vm, const java_thread_vec *list,
                                            uint64_t object)
{
    uint64_t address = address_of(vm, object);

    return address ? threads_at(list, address) : NULL;
}

uint64_t threads_object(struct vm *vm, const struct java_thread *java)
{
    uint64_t object = heap_root(vm, java->address, VM_THREAD_OBJECT);

    return address_of(vm, object) == java->address ? object : 0;
}

/* Java 19 moved the fields that virtual threads have no use for. */
static uint64_t platform_field(struct vm *vm, uint64_t object, const char *name)
{
    return heap_field(vm, object, THREAD, name)
               ?: heap_field(vm, heap_follow(vm, object, THREAD, "holder"), THREAD "$FieldHolder",
                             name);
}

uint32_t threads_status(struct vm *vm, const struct java_thread *java)
{
    return memory_u32(vm->memory, platform_field(vm, threads_object(vm, java), "threadStatus"));
}

void threads_describe(struct vm *vm, const struct java_thread *java)
{
    struct thread *thread = java->thread;
    uint64_t object = threads_object(vm, java);
    uint8_t is_daemon;

    if (!memory_read(vm->memory, platform_field(vm, object, "daemon"), &is_daemon, 1))
        return;
    thread->is_daemon = is_daemon;
    heap_string(vm, heap_follow(vm, object, THREAD, "name"), thread->runtime_name,
                sizeof thread->runtime_name);
}
