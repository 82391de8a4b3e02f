#include "runtime/callback.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/own_code.h"

#define MAX_OBJECTS 4096
#define MAX_OBJECTS_OF_PROCESS (128 * MAX_OBJECTS)
#define MAX_WORDS 16384 /* of one stack */
#define SEEN_SLOTS 8191

void callback_add(struct callback_search *search, uint64_t address)
{
    size_t slot = address % SEEN_SLOTS;

    if (search->objects.count >= search->limit ||
        !maps_at(&search->inspection->target->maps, address))
        return;
    while (search->seen[slot] && search->seen[slot] != address)
        slot = (slot + 1) % SEEN_SLOTS;
    if (!search->seen[slot])
        search->seen[slot] = *VEC_PUSH(&search->objects, address);
}

void callback_add_words(struct callback_search *search, uint64_t address, uint64_t count)
{
    for (uint64_t i = 0; i < MIN(count, MAX_WORDS) && search->objects.count < search->limit; i++)
        callback_add(search, memory_item(search->inspection->target->memory, address, i));
}

static const char *search_from(const struct inspection *inspection,
                               const struct callback_reader *reader, const struct thread *thread)
{
    AUTO_FREE uint64_t *seen = alloc_zeroed(SEEN_SLOTS, sizeof *seen);
    size_t share = MAX_OBJECTS_OF_PROCESS / inspection->process->threads.count, next = 0;
    struct callback_search search = { inspection, .limit = MIN(share, MAX_OBJECTS), .seen = seen };
    const char *name = NULL;

    reader->start(&search, thread);
    for (; search.hop <= reader->hops; search.hop++) {
        for (size_t end = search.objects.count; !name && next < end; next++)
            name = reader->visit(&search, search.objects.items[next]);
    }
    VEC_FREE(&search.objects);
    return name;
}

/* An event loop may run only a library's timers, though the user's code has started it. */
static bool could_be_clock(const struct process *process, const struct thread *thread)
{
    return thread_is_asleep(thread) && thread->stack && thread->sample.detail >= DETAIL_FRAMES &&
           (thread->sample.ran || thread->history.period || thread->wait.deadline) &&
           (!stack_find_program(thread->stack) ||
            (thread->wait.kind == WAIT_POLL && process->timers.count > 0));
}

/* It is kept once found, as a later search may catch the function on its way between two lists. */
void callback_find(const struct inspection *inspection, const struct callback_reader *reader)
{
    /* At the first look, as that of `stacks`, every thread seems to have run and none to tick. */
    if (!inspection->is_shown || inspection->snapshot->history.looks == 1)
        return;
    VEC_EACH (thread, &inspection->process->threads) {
        if (!thread->callback && could_be_clock(inspection->process, thread))
            thread->callback = search_from(inspection, reader, thread);
    }
}
