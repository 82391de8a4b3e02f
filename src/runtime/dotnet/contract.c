#include "runtime/dotnet/contract.h"

#include <cJSON.h>
#include <string.h>

#include "base/alloc.h"
#include "runtime/reader.h"

#define MAGIC "DNCCDAC"
#define MAX_JSON_SIZE (1 << 20)
#define MAX_OFFSET (1 << 20)

struct descriptor {
    char magic[sizeof MAGIC];
    uint32_t flags, json_size;
    uint64_t json;
    uint32_t pointer_count, padding;
    uint64_t pointers;
};

#define FIELD(name, type, field) [CLR_##name] = { #type, #field },
#define GLOBAL(name, global) [CLR_##name] = { NULL, #global },
static const struct {
    const char *type, *name;
} facts[] = { CLR_FIELDS(FIELD) CLR_GLOBALS(GLOBAL) };

/* The versions of the runtime's algorithms that this reader follows. */
static const struct {
    const char *name;
    int version;
} contracts[] = {
    { "ExecutionManager", 2 }, { "Loader", 1 }, { "RuntimeTypeSystem", 1 },
    { "StackWalk", 1 },        { "Thread", 1 },
};

static const cJSON *member(const cJSON *root, const char *group, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(root, group), name);
}

/* A value may come in an array, before the name of its type. */
static const cJSON *bare(const cJSON *value)
{
    return cJSON_IsArray(value) ? value->child : value;
}

static bool read_small(const cJSON *json, uint64_t limit, uint64_t *value)
{
    if (!cJSON_IsNumber(json) || json->valuedouble < 0 || json->valuedouble >= (double)limit)
        return false;
    *value = (uint64_t)json->valuedouble;
    return true;
}

/* "0xc", or [3] for the fourth of the descriptor's pointers. */
static bool read_global(struct memory *memory, const struct descriptor *descriptor,
                        const cJSON *json, uint64_t *value)
{
    uint64_t index;

    if (cJSON_IsString(json)) {
        *value = strtoull(json->valuestring, NULL, 0);
        return true;
    }
    return cJSON_IsArray(json) && read_small(json->child, descriptor->pointer_count, &index) &&
           memory_read(memory, descriptor->pointers + index * sizeof *value, value, sizeof *value);
}

static const char *read_facts(struct clr *clr, const struct descriptor *descriptor,
                              const cJSON *root)
{
    const cJSON *types = cJSON_GetObjectItemCaseSensitive(root, "types");
    const char *processor = cJSON_GetStringValue(bare(member(root, "globals", "Architecture")));

    ARRAY_EACH (contract, contracts) {
        if (cJSON_GetNumberValue(member(root, "contracts", contract->name)) != contract->version)
            return "its version of .NET is not one that hangdog knows";
    }
    if (!processor || strcmp(processor, "x64") != 0)
        return ".NET's frames are read only on x86-64";
    for (size_t i = 0; i < CLR_FACTS; i++) {
        const char *type = facts[i].type, *name = facts[i].name;

        if (type ? !read_small(bare(member(types, type, name)), MAX_OFFSET, &clr->facts[i])
                 : !read_global(clr->target->memory, descriptor,
                                bare(member(root, "globals", name)), &clr->facts[i]))
            return "its version of .NET lacks a field that hangdog needs";
    }
    return NULL;
}

void clr_read_contract(struct clr *clr, const struct inspection *inspection)
{
    struct memory *memory = inspection->target->memory;
    uint64_t address = reader_symbol(inspection, CORECLR_FILE, "DotNetRuntimeContractDescriptor");
    struct descriptor descriptor;

    clr->target = inspection->target;
    clr->obstacle = "frames are read only from .NET 10";
    if (!memory_read(memory, address, &descriptor, sizeof descriptor) ||
        memcmp(descriptor.magic, MAGIC, sizeof MAGIC) != 0 || descriptor.json_size > MAX_JSON_SIZE)
        return;

    AUTO_FREE char *text = memory_copy(memory, descriptor.json, descriptor.json_size);
    if (!text)
        return;

    cJSON *root = cJSON_Parse(text);
    clr->obstacle = read_facts(clr, &descriptor, root);
    cJSON_Delete(root);
}

uint64_t clr_u64(const struct clr *clr, uint64_t object, enum clr_fact field)
{
    return object ? memory_u64(clr->target->memory, object + clr->facts[field]) : 0;
}

uint32_t clr_u32(const struct clr *clr, uint64_t object, enum clr_fact field)
{
    return object ? memory_u32(clr->target->memory, object + clr->facts[field]) : 0;
}
