#include "runtime/gpu/peers.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/gpu/registry.h"
#include "runtime/rank.h"
#include "stack/library.h"

/* What `devices.registry` holds. A search that found nothing is remembered too. */
struct search {
    uint64_t files; /* marks those that were searched */
    struct registry found;
};
#define SEARCH_WORDS (sizeof(struct search) / WORD)

static bool search_file(const struct inspection *inspection, const struct vendor *vendor,
                        const struct mapping *file, struct registry *registry)
{
    struct code *code = inspection->code;
    struct image *image = file ? images_at(&code->images, file->start) : NULL;
    struct symbols *symbols = image ? library_for_image(code->library, code->target, image) : NULL;
    struct registry found;

    if (!symbols || !registry_find(symbols, &vendor->registry, &found))
        return false;
    *registry = found;
    registry->list += image->bias;
    registry->length += image->bias;
    return true;
}

static struct registry find_registry(const struct inspection *inspection,
                                     const struct vendor *vendor)
{
    const struct maps *maps = &inspection->target->maps;
    const struct mapping *library = maps_find_code(maps, vendor->library);
    const struct mapping *files[] = { library ?: maps_find_code(maps, vendor->hosts),
                                      library ? NULL : maps_find_code(maps, "*") };
    struct device_use *use = &inspection->process->devices;
    struct search search = { .files = HASH_START };

    ARRAY_EACH (file, files) {
        if (*file)
            search.files = hash_number(hash_number(search.files, (*file)->start), (*file)->inode);
    }
    if (use->registry.count == SEARCH_WORDS && *use->registry.items == search.files) {
        memcpy(&search, use->registry.items, sizeof search);
    } else if (!inspection->code->library->closed) {
        if (!search_file(inspection, vendor, files[0], &search.found))
            search_file(inspection, vendor, files[1], &search.found);
        for (use->registry.count = 0; use->registry.count < SEARCH_WORDS;)
            VEC_PUSH(&use->registry, 0);
        memcpy(use->registry.items, &search, sizeof search);
    }
    return search.found;
}

void peers_read_communicators(const struct inspection *inspection, const struct vendor *vendor)
{
    const struct registry registry = find_registry(inspection, vendor);

    if (registry.list)
        registry_read(inspection->target->memory, &registry, &vendor->registry,
                      &inspection->process->communicators);
}

/* The largest of those that have ranks in other processes, or NULL. */
static const struct communicator *find_widest(const communicator_vec *communicators)
{
    const struct communicator *widest = NULL, *first = communicators->items;

    VEC_EACH (each, communicators) {
        first = first->id == each->id ? first : each;

        bool is_last =
            each + 1 == communicators->items + communicators->count || each[1].id != each->id;
        if (is_last && each - first + 1 < each->size && (!widest || each->size > widest->size))
            widest = first;
    }
    return widest;
}

/* Where the counts cannot be read, or before there are any. */
static bool runs_collectives(const struct process *process, const struct vendor *vendor)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->wait.kind == WAIT_COLLECTIVE ||
            stack_find_module(thread->stack, vendor->library))
            return true;
    }
    return false;
}

enum reach peers_place(const struct inspection *inspection, const struct vendor *vendor)
{
    struct process *process = inspection->process;
    const struct communicator *widest = find_widest(&process->communicators);

    if (process->communicators.count > 0 && !widest)
        return REACH_JOB;

    /* Only a launcher can tell of peers where the library is linked in, and has no names. */
    if (!widest && !runs_collectives(process, vendor))
        return rank_has_remote_peers(inspection) ? REACH_OTHER_NODES : REACH_JOB;

    rank_read(inspection, &rank_torchrun_variables);
    rank_read_usual(inspection);

    /* Ranks that the program itself started have the variables of the one task that it was. */
    if (widest && (process->rank == NO_RANK || process->world_size < widest->size)) {
        process->rank = widest->rank;
        process->world_size = widest->size;
    }
    if (rank_sees_all(inspection))
        process->devices.ranks_seen = process->world_size;
    return process->world_size > 0 && (process->devices.ranks_seen == process->world_size ||
                                       rank_were_all_started_here(inspection))
               ? REACH_JOB
               : REACH_OTHER_NODES;
}
