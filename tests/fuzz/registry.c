/* Any bytes as the memory that has a library's communicators, and as where their members are. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "runtime/gpu/registry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct registry_names *names = &vendor_table->registry;
    struct registry registry;
    communicator_vec found = { 0 };

    if (size < sizeof registry)
        return 0;
    memcpy(&registry, data, sizeof registry);

    /* The input is at address 0, so that small numbers point into it. */
    AUTO_CLOSE int fd = memfd_create("memory", 0);
    if (write(fd, data, size) < 0 || ftruncate(fd, (off_t)size + getpagesize()) < 0)
        err(EXIT_FAILURE, "memfd");

    struct memory *memory = memory_new(fd);
    registry_read(memory, &registry, names, &found);
    VEC_EACH (each, &found) {
        if (each->rank < 0 || each->rank >= each->size ||
            (each > found.items && each[-1].id > each->id))
            abort();
    }
    if (found.count > REGISTRY_MAX_COMMUNICATORS)
        abort();
    VEC_FREE(&found);
    memory_free(memory);
    return 0;
}
