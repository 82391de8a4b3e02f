#include "runtime/dotnet/monitor.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "runtime/dotnet/names.h"
#include "runtime/reader.h"

#define MAX_WORDS 1024
#define IS_LOCKED 1
#define WAITERS_SHIFT 6
#define INDEX_MASK 0x03ffffff
#define ENTRY_OBJECT 8
#define TYPE_FLAGS UINT64_C(7) /* the collector's, in an object's pointer to its type */

/* The start of a SyncBlock, which the runtime does not describe. */
struct sync_block {
    uint32_t state, recursion, owner_id, padding;
    uint64_t owner_tid;
    uint32_t keep_count, index;
};

/* The block's entry in the table of them all, if it is one that is locked and awaited; or 0. */
static uint64_t read_awaited(const struct clr *clr, uint64_t address, struct sync_block *block)
{
    struct memory *memory = clr->target->memory;

    if (!maps_at(&clr->target->maps, address) ||
        !memory_read(memory, address, block, sizeof *block) || !(block->state & IS_LOCKED) ||
        block->state >> WAITERS_SHIFT == 0)
        return 0;

    uint64_t entry = memory_u64(memory, clr->facts[CLR_SYNC_TABLE]) +
                     (block->index & INDEX_MASK) * clr->facts[CLR_SYNC_ENTRY_SIZE];
    return clr_u64(clr, entry, CLR_SYNC_ENTRY_BLOCK) == address ? entry : 0;
}

/* The stack may also keep pointers to monitors that the thread holds, or once waited for. */
void clr_read_monitor(const struct clr *clr, const struct inspection *inspection,
                      struct thread *thread, uint64_t end)
{
    struct memory *memory = clr->target->memory;
    uint64_t words[MAX_WORDS], found = 0;
    size_t count = reader_stack_words(
        inspection, thread, words, MIN(MAX_WORDS, (end - thread->sample.call.sp) / sizeof *words));
    const struct thread *owner = NULL;

    for (size_t i = 0; i < count; i++) {
        struct sync_block block;
        uint64_t entry = read_awaited(clr, words[i], &block);
        const struct thread *holder =
            entry ? reader_thread(inspection, (pid_t)block.owner_tid) : NULL;

        if (!entry || holder == thread)
            continue;
        if (found && found != entry)
            return;
        found = entry;
        owner = holder;
    }
    if (!owner)
        return;

    uint64_t object = memory_u64(memory, found + ENTRY_OBJECT);
    AUTO_FREE char *type = clr_type_name(clr, memory_u64(memory, object) & ~TYPE_FLAGS);
    reader_set_owner(&thread->wait, WAIT_MUTEX, (struct holder){ HOLDER_THREAD, .id = owner->tid },
                     "monitor of %s", type ?: "an object");
}
