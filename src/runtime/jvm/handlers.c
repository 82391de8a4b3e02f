#include "runtime/jvm/handlers.h"

#include "base/text.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/heap.h"

#define TABLE "java/util/Hashtable"
#define ENTRY TABLE "$Entry"
#define MAX_BUCKETS 1024
#define MAX_SIGNAL 64

/* This one runs the shutdown hooks. */
#define OWN_HANDLERS "java/lang/Terminator$*"

bool handlers_read(struct vm *vm, uint64_t *signals)
{
    const char *name = vm->version == 8 ? "sun/misc/Signal" : "jdk/internal/misc/Signal";
    uint64_t class = class_find(vm, name);
    uint64_t table =
        heap_reference(vm, heap_mirror(vm, class) + class_field_offset(vm, class, "handlers"));
    uint64_t buckets = heap_follow(vm, table, TABLE, "table");
    uint32_t length = heap_length(vm, buckets), count = 0;

    *signals = 0;
    for (uint32_t i = 0; i < length && i < MAX_BUCKETS; i++) {
        for (uint64_t entry = heap_element(vm, buckets, i); entry;
             entry = heap_follow(vm, entry, ENTRY, "next")) {
            uint64_t key = heap_follow(vm, entry, ENTRY, "key");
            uint64_t handler = heap_class(vm, heap_follow(vm, entry, ENTRY, "value"));
            uint32_t signal = memory_u32(vm->memory, heap_field(vm, key, name, "number"));

            if (signal == 0 || signal > MAX_SIGNAL || ++count > MAX_SIGNAL)
                return false;
            if (!text_matches(class_name(vm, handler), OWN_HANDLERS))
                *signals |= SIGNAL_BIT(signal);
        }
    }
    return buckets && count == memory_u32(vm->memory, heap_field(vm, table, TABLE, "count"));
}
