#include "runtime/mono/vm.h"

#include <sys/param.h>

#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"
#include "runtime/reader.h"

#define MAX_DISTANCE 32768 /* between static variables */
#define MAX_DOMAINS 256
#define MAX_THREAD_SLOTS (1 << 17)
#define STATE_BACKGROUND 4 /* of System.Threading.ThreadState */

uint64_t mono_vm_find_static(const struct mono_vm *vm, uint64_t anchor,
                             bool (*fits)(struct memory *memory, uint64_t value, uint64_t key),
                             uint64_t key)
{
    for (uint64_t distance = sizeof(uint64_t); distance < MAX_DISTANCE;
         distance += sizeof(uint64_t)) {
        const uint64_t sides[] = { anchor + distance, anchor - distance };

        ARRAY_EACH (address, sides) {
            uint64_t value = memory_u64(vm->memory, *address);
            const struct mapping *mapping = maps_at(&vm->inspection->target->maps, value);

            if (mapping && mapping->writable && fits(vm->memory, value, key))
                return value;
        }
    }
    return 0;
}

uint64_t mono_vm_domain_of(const struct mono_vm *vm, uint64_t object)
{
    uint64_t vtable = memory_u64(vm->memory, object + OBJECT_VTABLE);
    uint64_t own = memory_u64(vm->memory, vtable + VTABLE_DOMAIN);

    VEC_EACH (domain, &vm->domains) {
        if (*domain == own)
            return own;
    }
    return 0;
}

static bool is_domain(struct memory *memory, uint64_t domain, uint64_t id)
{
    uint64_t table = memory_u64(memory, domain + DOMAIN_JIT_TABLE);

    return domain && memory_u64(memory, table + JIT_TABLE_DOMAIN) == domain &&
           memory_u32(memory, domain + DOMAIN_ID) == id;
}

static bool starts_with(struct memory *memory, uint64_t array, uint64_t first)
{
    return memory_u64(memory, array) == first;
}

/* The list's length is not known, but a domain knows its own place in it. */
static bool read_domains(struct mono_vm *vm)
{
    uint64_t root = memory_u64(vm->memory, vm->root_domain_variable);

    if (!is_domain(vm->memory, root, 0))
        return false;
    VEC_PUSH(&vm->domains, root);

    uint64_t list = mono_vm_find_static(vm, vm->root_domain_variable, starts_with, root);
    for (uint64_t id = 1; list && id < MAX_DOMAINS; id++) {
        uint64_t domain = memory_item(vm->memory, list, id);

        if (maps_at(&vm->inspection->target->maps, domain) && is_domain(vm->memory, domain, id))
            VEC_PUSH(&vm->domains, domain);
    }
    return true;
}

/* The offsets in System.Threading.InternalThread, which differ between versions. */
struct thread_fields {
    uint64_t class;
    uint32_t pthread, name, handle, info, small_id, state;
};

static struct thread_fields find_thread_fields(struct memory *memory, uint64_t class)
{
    struct thread_fields fields = {
        .pthread = mono_field(memory, class, "thread_id"),
        .name = mono_field(memory, class, "name_chars"),
        .handle = mono_field(memory, class, "handle"),
        .info = mono_field(memory, class, "runtime_thread_info"),
        .small_id = mono_field(memory, class, "small_id"),
        .state = mono_field(memory, class, "state"),
    };

    if (fields.pthread && fields.name && fields.handle && fields.info && fields.small_id &&
        fields.state)
        fields.class = class;
    return fields;
}

static void add_thread(struct mono_vm *vm, uint64_t object, const struct thread_fields *fields)
{
    struct memory *memory = vm->memory;
    uint64_t pthread = memory_u64(memory, object + fields->pthread);
    uint64_t info = memory_u64(memory, object + fields->info);
    struct mono_thread thread = {
        .thread = reader_pthread(vm->inspection, pthread),
        .pthread = pthread,
        .name = object + fields->name,
        .handle = memory_u64(memory, object + fields->handle),
        .last_call = memory_u64(memory, info + THREAD_INFO_JIT) + THREAD_JIT_LAST_CALL,
        .small_id = memory_u32(memory, object + fields->small_id),
        .is_background = memory_u32(memory, object + fields->state) & STATE_BACKGROUND,
    };

    if (thread.thread)
        VEC_PUSH(&vm->threads, thread);
}

static bool is_thread_table(struct memory *memory, uint64_t table, uint64_t unused)
{
    (void)unused;
    return mono_string_is(memory, table + MANAGED_HASH_LABEL, "Thread Table");
}

static bool read_threads(struct mono_vm *vm)
{
    struct memory *memory = vm->memory;
    uint64_t table = mono_vm_find_static(vm, vm->main_thread_variable, is_thread_table, 0);
    uint64_t values = memory_u64(memory, table + MANAGED_HASH_VALUES);
    uint32_t size = memory_u32(memory, table + MANAGED_HASH_SIZE);
    struct thread_fields fields = { 0 };
    bool is_empty = true;

    for (uint64_t i = 0; i < MIN(size, MAX_THREAD_SLOTS); i++) {
        uint64_t object = memory_item(memory, values, i);
        uint64_t class = object ? mono_class_of(memory, object) : 0;

        is_empty &= !object;
        if (class && !fields.class && mono_string_is(memory, class + CLASS_NAME, "InternalThread"))
            fields = find_thread_fields(memory, class);
        if (class && class == fields.class)
            add_thread(vm, object, &fields);
    }
    return table && (is_empty || fields.class);
}

static uint64_t find_variable(const struct mono_vm *vm, const struct mapping *runtime,
                              const char *getter)
{
    uint64_t function = code_find_symbol(vm->inspection->code, runtime, getter);

    return function ? arch_getter_variable(vm->memory, function) : 0;
}

/* No variable holds the version. Those before 6.8 and after 6.12 have other domains or threads. */
const char *mono_vm_open(struct mono_vm *vm, const struct inspection *inspection,
                         const struct mapping *runtime)
{
    *vm = (struct mono_vm){ .inspection = inspection, .memory = inspection->target->memory };
    if (!ARCH_IS_X86_64)
        return "Mono is read only on x86-64";

    vm->root_domain_variable = find_variable(vm, runtime, "mono_get_root_domain");
    vm->main_thread_variable = find_variable(vm, runtime, "mono_thread_get_main");
    if (vm->root_domain_variable && vm->main_thread_variable && read_domains(vm) &&
        read_threads(vm))
        return NULL;
    mono_vm_clear(vm);
    return "its Mono is starting or ending, or is not one of 6.8 to 6.12";
}

void mono_vm_clear(struct mono_vm *vm)
{
    VEC_FREE(&vm->domains);
    VEC_FREE(&vm->threads);
}
