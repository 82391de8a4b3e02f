#include "runtime/mpi/transport.h"

#include <string.h>

#include "base/text.h"

/* A network adapter that is driven from user space is mapped from one of these. */
#define ADAPTERS "/dev/infiniband/*|/dev/hfi*|/dev/ipath*|/dev/cxi*|/dev/kgni*|/dev/bxi*"
#define OPEN_MPI_SEGMENTS "*/vader_segment.*|*/sm_segment.*"

/* These go round the transport that carries ordinary messages. */
#define OTHER_COLLECTIVES "libhcoll*|libucc*"
#define ONE_SIDED_CALLS "MPI_Win_*|MPI_Put|MPI_Get*|MPI_Accumulate|MPI_Fetch_*|MPI_Compare_*"

/* The start of Open MPI's mca_base_component_t, since version 2.1.0 of that structure. */
struct component {
    int32_t mca_version[3];
    char project[16];
    int32_t project_version[3];
    char type[32];
    int32_t type_version[3];
    char name[64];
};

/* Open MPI loads, and may set up, transports that it then does not use. Only ob1 uses its own. */
static bool has_chosen_ob1(const struct inspection *inspection)
{
    const struct mapping *library = maps_find_code(&inspection->target->maps, "libmpi.so*");
    uint64_t address =
        library ? code_find_symbol(inspection->code, library, "mca_pml_base_selected_component")
                : 0;
    struct component chosen;

    return address && memory_read(inspection->target->memory, address, &chosen, sizeof chosen) &&
           strncmp(chosen.type, "pml", sizeof chosen.type) == 0 &&
           strncmp(chosen.name, "ob1", sizeof chosen.name) == 0;
}

static int count_mappings(const struct maps *maps, const char *patterns)
{
    int count = 0;

    VEC_EACH (mapping, &maps->mappings)
        count += text_matches(mapping->path, patterns);
    return count;
}

enum transport transport_find(const struct inspection *inspection, const char *call)
{
    const struct maps *maps = &inspection->target->maps;
    int ranks = inspection->process->world_size;
    bool has_adapter = count_mappings(maps, ADAPTERS) > 0;

    /* ob1 prefers a peer's segment to all else. Its TCP uses readv and writev, which are I/O. */
    bool shares_memory = ranks > 0 && count_mappings(maps, OPEN_MPI_SEGMENTS) >= ranks;
    bool uses_tcp = !has_adapter && maps_find_code(maps, "mca_btl_tcp.so");

    if ((shares_memory || uses_tcp) && !maps_find_code(maps, OTHER_COLLECTIVES) &&
        !text_matches(call, ONE_SIDED_CALLS) && has_chosen_ob1(inspection))
        return TRANSPORT_VISIBLE;
    return has_adapter ? TRANSPORT_ADAPTER : TRANSPORT_UNKNOWN;
}
