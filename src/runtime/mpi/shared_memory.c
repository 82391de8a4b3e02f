#include "runtime/mpi/shared_memory.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"

/* UCX's queues are small segments. A small file elsewhere is more often statistics, as a JVM's. */
#define SEGMENT_PATHS "/SYSV*|/dev/shm/*"
#define MIN_FILE_SIZE (UINT64_C(64) << 10)
#define MAX_SEGMENT_PAGES 4096
#define PAGE_PRESENT (UINT64_C(1) << 63)

/* Reading a page that the process has never touched would allocate it, charged to the job. */
static uint64_t hash_segment(uint64_t hash, const struct target *target, int pagemap,
                             const struct mapping *mapping)
{
    size_t page_size = (size_t)getpagesize();
    size_t count = MIN(MAX_SEGMENT_PAGES, (mapping->end - mapping->start) / page_size);
    AUTO_FREE uint64_t *entries = alloc_zeroed(count, sizeof *entries);
    AUTO_FREE uint64_t *page = alloc_zeroed(1, page_size);

    if (pread(pagemap, entries, count * sizeof *entries,
              (off_t)(mapping->start / page_size * sizeof *entries)) < 0)
        return hash;
    for (size_t i = 0; i < count; i++) {
        if ((entries[i] & PAGE_PRESENT) &&
            pread(target->memory_fd, page, page_size, (off_t)(mapping->start + i * page_size)) > 0)
            hash = hash_bytes(hash ?: HASH_START, page, page_size);
    }
    return hash;
}

uint64_t shared_memory_hash(const struct target *target)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/pagemap", target->tid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t hash = 0;

    VEC_EACH (mapping, &target->maps.mappings) {
        /* Reading a device's registers can have side effects. */
        bool is_device = text_matches(mapping->path, "/dev/*|/sys/*|anon_inode:*") &&
                         !text_matches(mapping->path, "/dev/shm/*|/dev/zero|/dev/hugepages/*");

        if (mapping->shared && mapping->writable && !is_device &&
            (text_matches(mapping->path, SEGMENT_PATHS) ||
             mapping->end - mapping->start >= MIN_FILE_SIZE))
            hash = hash_segment(hash, target, pagemap, mapping);
    }
    return hash;
}
