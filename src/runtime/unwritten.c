#include "runtime/unwritten.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define SEARCH_LIMIT (10 * SECOND)
#define PAGES_AT_ONCE 4096
#define PAGE_IS_USED (UINT64_C(3) << 62) /* in pagemap: present, or swapped */
#define TAIL_SIZE 512
#define NOT_RESULTS "/proc/*|/sys/*|*.lock|*.lck|*.pid"

static const char *name_descriptor(int fd, const char *path)
{
    if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
        return fd == STDOUT_FILENO ? "standard output" : "standard error";
    return path ?: "a stream";
}

void unwritten_note_buffer(struct unwritten *unwritten, int fd, bool is_empty)
{
    const struct target *target = unwritten->inspection->target;

    if (is_empty) {
        VEC_PUSH(&unwritten->flushed, fd);
    } else if (!unwritten->doubt) {
        AUTO_FREE char *path = proc_link(target->tasks, "%d/fd/%d", target->tid, fd);

        if (!text_matches(path, "/dev/null"))
            unwritten->doubt =
                alloc_format("it still holds output for %s", name_descriptor(fd, path));
    }
}

void unwritten_note_unread(struct unwritten *unwritten, const char *what)
{
    if (!unwritten->doubt)
        unwritten->doubt = alloc_format("it may still hold output, since %s cannot be read", what);
}

struct search {
    struct unwritten *unwritten;
    const struct object_search *wanted;
    uint64_t least, most; /* of the keys */
    int pagemap;
    size_t page_size;
    uint64_t *words; /* room for PAGES_AT_ONCE */
};

static bool search_range(const struct search *search, uint64_t start, size_t size)
{
    const struct object_search *wanted = search->wanted;
    ssize_t got =
        pread(search->unwritten->inspection->target->memory_fd, search->words, size, (off_t)start);

    for (size_t i = 0; got > 0 && i < (size_t)got / WORD; i++) {
        uint64_t word = search->words[i] & wanted->mask;

        if (word - search->least > search->most - search->least)
            continue;
        for (size_t key = 0; key < wanted->count; key++) {
            if (word == wanted->keys[key])
                wanted->visit(search->unwritten, start + i * WORD, key, wanted->context);
        }
    }
    return got == (ssize_t)size;
}

/* Runtimes reserve far more than they use, and to read a page would give it a table. */
static bool search_used_pages(const struct search *search, uint64_t start, size_t count)
{
    uint64_t pages[PAGES_AT_ONCE];
    size_t size = search->page_size;

    if (pread(search->pagemap, pages, count * WORD, (off_t)(start / size * WORD)) !=
        (ssize_t)(count * WORD))
        return false;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && pages[end] & PAGE_IS_USED)
            end++;
        if (end > first && !search_range(search, start + first * size, (end - first) * size))
            return false;
    }
    return true;
}

void unwritten_search(struct unwritten *unwritten, const struct object_search *wanted)
{
    const struct target *target = unwritten->inspection->target;
    size_t page_size = (size_t)getpagesize();
    AUTO_FREE char *path = alloc_format("%d/pagemap", target->tid);
    AUTO_CLOSE int pagemap = openat(target->tasks, path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE uint64_t *words = alloc_zeroed(PAGES_AT_ONCE, page_size);
    struct search search = { unwritten, wanted, UINT64_MAX, 0, pagemap, page_size, words };
    duration deadline = duration_now() + SEARCH_LIMIT;

    for (size_t i = 0; i < wanted->count; i++) {
        search.least = MIN(search.least, wanted->keys[i]);
        search.most = MAX(search.most, wanted->keys[i]);
    }
    VEC_EACH (mapping, &target->maps.mappings) {
        if (wanted->count == 0 || !mapping->writable || mapping->shared)
            continue;
        for (uint64_t at = mapping->start; at < mapping->end && !unwritten->doubt;
             at += PAGES_AT_ONCE * page_size) {
            if (duration_now() > deadline ||
                !search_used_pages(&search, at,
                                   MIN((mapping->end - at) / page_size, PAGES_AT_ONCE)))
                unwritten_note_unread(unwritten, "all of its memory");
        }
    }
}

/* What is written through a mapping is the kernel's already. */
static bool is_mapped(const struct target *target, const char *path)
{
    VEC_EACH (mapping, &target->maps.mappings) {
        if (mapping->shared && strcmp(mapping->path, path) == 0)
            return true;
    }
    return false;
}

/* As a script's lock, or a scheduler's own file: the process has not opened it. */
static bool is_inherited(const struct target *target, int fd, const char *path)
{
    AUTO_FREE char *parents = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->process->ppid, fd);

    return fd <= STDERR_FILENO || (parents && strcmp(parents, path) == 0);
}

/* Archives and the like are whole only once they are closed, whatever lies in the buffers. */
static bool ends_in_text(int file, off_t size)
{
    unsigned char tail[TAIL_SIZE];
    ssize_t got = pread(file, tail, sizeof tail, MAX(size - TAIL_SIZE, 0));

    for (ssize_t i = 0; i < got; i++) {
        if (tail[i] < '\a' || (tail[i] > '\r' && tail[i] < '\033'))
            return false;
    }
    return got >= 0;
}

static bool is_flushed(const struct unwritten *unwritten, int fd)
{
    VEC_EACH (flushed, &unwritten->flushed) {
        if (*flushed == fd)
            return true;
    }
    return false;
}

static bool may_be_incomplete(const struct unwritten *unwritten, int fd, const char *path)
{
    const struct target *target = unwritten->inspection->target;
    AUTO_FREE char *link = alloc_format("/proc/%d/fd/%d", target->tid, fd);
    struct stat status;

    if (*path != '/' || text_matches(path, NOT_RESULTS) ||
        (lstat(link, &status) == 0 && !(status.st_mode & S_IWUSR)) || is_mapped(target, path) ||
        is_inherited(target, fd, path))
        return false;
    if (stat(link, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_nlink == 0))
        return false;

    AUTO_CLOSE int file = is_flushed(unwritten, fd) ? proc_open_regular(link, &status) : -1;
    return file < 0 || !ends_in_text(file, status.st_size);
}

const char *unwritten_conclude(struct unwritten *unwritten)
{
    const struct target *target = unwritten->inspection->target;
    AUTO_VEC pid_vec fds = { 0 };

    if (!proc_list(target->tasks, &fds, "%d/fd", target->tid))
        unwritten_note_unread(unwritten, "its descriptors");
    VEC_EACH (fd, &fds) {
        AUTO_FREE char *path = proc_link(target->tasks, "%d/fd/%d", target->tid, *fd);

        if (!unwritten->doubt && path && may_be_incomplete(unwritten, *fd, path))
            unwritten->doubt = alloc_format("it has not closed %s, which may be incomplete", path);
    }
    VEC_FREE(&unwritten->flushed);

    AUTO_FREE char *doubt = TAKE(unwritten->doubt);
    return doubt ? catalog_string(unwritten->inspection->snapshot->catalog, doubt) : NULL;
}
