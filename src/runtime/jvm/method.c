#include "runtime/jvm/method.h"

#include <limits.h>
#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/heap.h"
#include "runtime/jvm/packed.h"

#define ACCESS_NATIVE 0x100
#define CODE_HAS_LINES 1

#define GENERATED_METHODS "*$$Lambda.*|*$Proxy[0-9]*|sun.reflect.*|jdk.internal.reflect.*"
#define INSTALLED_PLACES                                                                           \
    "*/jre/lib/*|/usr/share/java/*|/usr/lib/*|*/.m2/repository/*|*/.gradle/*|*/.ivy2/*|"           \
    "*/coursier/*|*/site-packages/*|*/dist-packages/*"

/* A class names only its source's last component. By convention its package is the folder. */
static const char *read_file(const struct vm *vm, uint64_t class, uint64_t pool)
{
    uint16_t index = vm_short(vm, class, VM_CLASS_SOURCE) ?: vm_short(vm, pool, VM_POOL_SOURCE);
    const char *name = class_name(vm, class), *source = class_constant(vm, pool, index);

    if (!name || !source)
        return NULL;

    AUTO_FREE char *path = alloc_format("%.*s%s", (int)(text_basename(name) - name), name, source);
    return catalog_string(vm->catalog, path);
}

static void read_method(const struct vm *vm, struct method *method)
{
    uint64_t code = vm_word(vm, method->address, VM_METHOD_CODE);
    uint64_t pool = vm_word(vm, code, VM_CODE_POOL), class = vm_word(vm, pool, VM_POOL_CLASS);
    const char *name = class_constant(vm, pool, vm_short(vm, code, VM_CODE_NAME));

    if (!name || !class_is_valid(vm, class) || !class_name(vm, class))
        return;

    AUTO_FREE char *title = class_title(vm, class);
    AUTO_FREE char *function = alloc_format("%s.%s", title, name);
    method->class = class;
    method->function = catalog_string(vm->catalog, function);
    method->file = read_file(vm, class, pool);
    method->bytecodes = code + vm->value[VM_SIZEOF_CODE];
    method->length = vm_short(vm, code, VM_CODE_LENGTH);
    method->is_native = vm_short(vm, method->address, VM_METHOD_ACCESS) & ACCESS_NATIVE;
    method->has_lines = vm_short(vm, code, VM_CODE_FLAGS) & CODE_HAS_LINES;
}

static int compare_methods(const void *a, const void *b)
{
    return COMPARE(((const struct method *)a)->address, ((const struct method *)b)->address);
}

struct method *method_at(struct vm *vm, uint64_t address)
{
    struct method **known =
        tfind(&(struct method){ .address = address }, &vm->methods, compare_methods);

    if (!known) {
        struct method *method = alloc_zeroed(1, sizeof *method);

        method->address = address;
        read_method(vm, method);
        known = alloc_checked(tsearch(method, &vm->methods, compare_methods));
    }
    return (*known)->function ? *known : NULL;
}

/* The table follows the bytecodes. Its rows are steps from the row before, in no order. */
static unsigned find_line(const struct vm *vm, const struct method *method, uint32_t wanted)
{
    enum {
        END = 0,
        LONG_STEP = 0xff,
        LINE_BITS = 3
    };
    uint64_t at = method->bytecodes + method->length;
    uint32_t index = 0, line = 0, best_index = 0, best_line = 0;

    for (uint32_t rows = 0; rows <= UINT16_MAX; rows++) {
        uint32_t step = packed_byte(vm, &at);

        if (step == END)
            return best_line <= UINT16_MAX ? best_line : 0;
        index += step == LONG_STEP ? (uint32_t)packed_signed(vm, &at) : step >> LINE_BITS;
        line += step == LONG_STEP ? (uint32_t)packed_signed(vm, &at) : step % (1 << LINE_BITS);
        if (index == wanted)
            return line <= UINT16_MAX ? line : 0;
        if (index < wanted && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return 0;
}

/* Java's own classes have no loader, or come from its image of modules. */
static bool is_library(struct vm *vm, const struct method *method)
{
    uint64_t loader_data = vm_word(vm, method->class, VM_CLASS_LOADER_DATA);

    if (!heap_root(vm, loader_data, VM_LOADER_DATA_LOADER) ||
        text_matches(method->function, GENERATED_METHODS))
        return true;

    uint64_t domain = heap_mirror_part(vm, method->class, "java/security/ProtectionDomain");
    uint64_t source = heap_follow(vm, domain, "java/security/ProtectionDomain", "codesource");
    uint64_t url = heap_follow(vm, source, "java/security/CodeSource", "location");
    char protocol[NAME_SIZE] = "", path[PATH_MAX] = "";

    heap_string(vm, heap_follow(vm, url, "java/net/URL", "protocol"), protocol, sizeof protocol);
    heap_string(vm, heap_follow(vm, url, "java/net/URL", "path"), path, sizeof path);
    return strcmp(protocol, "jrt") == 0 || text_matches(path, INSTALLED_PLACES);
}

struct frame method_frame(struct vm *vm, struct method *method, uint32_t index)
{
    if (method->origin == ORIGIN_UNREAD)
        method->origin = is_library(vm, method) ? ORIGIN_LIBRARY : ORIGIN_APPLICATION;
    return (struct frame){
        .kind = FRAME_MANAGED,
        .function = method->function,
        .file = method->file,
        .line = method->has_lines && index < method->length ? find_line(vm, method, index) : 0,
        .in_runtime = method->origin == ORIGIN_LIBRARY,
    };
}
