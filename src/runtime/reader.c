#include "runtime/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "sample/thread.h"

uint64_t reader_symbol(const struct inspection *inspection, const char *files, const char *name)
{
    return code_find_symbol(inspection->code, maps_find_code(&inspection->target->maps, files),
                            name);
}

struct thread *reader_thread(const struct inspection *inspection, pid_t inner_tid)
{
    struct thread *thread =
        process_thread(inspection->process,
                       target_find_thread(inspection->target, inspection->process, inner_tid));

    return thread && thread_is_live(thread) ? thread : NULL;
}

struct thread *reader_pthread(const struct inspection *inspection, uint64_t pthread)
{
    struct memory *memory = inspection->target->memory;
    bool is_musl = maps_find_code(&inspection->target->maps, "ld-musl*");
    uint64_t offset = is_musl ? ARCH_MUSL_TID_OFFSET : ARCH_GLIBC_TID_OFFSET;

    return pthread ? reader_thread(inspection, (pid_t)memory_u32(memory, pthread + offset)) : NULL;
}

bool reader_is_still(const struct target *target, const struct thread *thread)
{
    return target->is_pinned ||
           (thread_is_asleep(thread) &&
            thread_is_still(target->tasks, thread->tid, &thread->sample.counters));
}

uint64_t reader_futex(const struct thread *thread)
{
    const struct call *call = &thread->sample.call;

    return call->status == CALL_BLOCKED && call->number == SYS_futex ? call->args[0] : 0;
}

size_t reader_stack_words(const struct inspection *inspection, const struct thread *thread,
                          uint64_t *words, size_t limit)
{
    uint64_t sp = thread->sample.call.sp;
    const struct mapping *stack = maps_at(&inspection->target->maps, sp);

    if (!thread_is_asleep(thread) || !stack)
        return 0;

    size_t count = MIN(limit, (stack->end - sp) / sizeof *words);
    return memory_read(inspection->target->memory, sp, words, count * sizeof *words) ? count : 0;
}

void reader_set_owner(struct wait *wait, enum wait_kind kind, struct holder owner,
                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    alloc_replace(&wait->object, alloc_format_list(format, arguments));
    va_end(arguments);
    wait->kind = kind;
    wait->is_managed = true;
    wait->reach = REACH_HOLDERS;
    wait->vanished_owner = 0;
    wait->holders.count = 0;
    wait_add_holder(wait, owner);
}

const struct stack *reader_splice(const struct inspection *inspection, const struct stack *stack,
                                  size_t from, size_t to, const struct frame *frames, size_t count)
{
    struct frame joined[STACK_MAX_FRAMES];
    size_t total = stack->count - (to - from) + count;
    struct stack result = {
        .frames = joined,
        .count = MIN(total, STACK_MAX_FRAMES),
        .complete = stack->complete && total <= STACK_MAX_FRAMES,
        .truncated = stack->truncated || total > STACK_MAX_FRAMES,
    };

    for (size_t i = 0; i < result.count; i++)
        joined[i] = i < from           ? stack->frames[i]
                    : i < from + count ? frames[i - from]
                                       : stack->frames[to + i - from - count];
    return catalog_stack(inspection->snapshot->catalog, &result);
}

void reader_give_up(const struct inspection *inspection, const char *format, ...)
{
    va_list arguments;

    if (!inspection->is_shown)
        return;
    va_start(arguments, format);
    AUTO_FREE char *why = alloc_format_list(format, arguments);
    va_end(arguments);
    inspection->process->untranslated = catalog_string(inspection->snapshot->catalog, why);
}
