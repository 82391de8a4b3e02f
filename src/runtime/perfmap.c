#include "runtime/perfmap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define MAX_TEXT ((off_t)32 << 20) /* of a longer map, the end is read */
#define MAX_NAME 1024
#define MAX_DESCRIPTORS 1024 /* a runtime opens its map early */
#define MAX_STREAMS 4096
#define MAX_UNFLUSHED ((size_t)1 << 20)
#define FILE_CLOCK_LAG (20 * MILLISECOND)

/* The start of glibc's FILE, which is part of its ABI. */
struct stream {
    uint64_t flags, read_pointers[3];
    uint64_t write_base, write_pointer;
    uint64_t other_pointers[7];
    uint64_t next;
    int32_t fd;
};

/* The descriptor by which the process writes to `path`, or -1. */
static int find_writer(const struct target *target, const char *path)
{
    pid_vec fds = { 0 };
    int writer = -1;

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", target->tid);
    for (size_t i = 0; i < MIN(fds.count, MAX_DESCRIPTORS) && writer < 0; i++) {
        AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, fds.items[i]);

        if (!link)
            continue;
        maps_strip_deleted(link);
        if (strcmp(link, path) == 0)
            writer = fds.items[i];
    }
    VEC_FREE(&fds);
    return writer;
}

static bool was_written_since_start(const struct target *target, const struct stat *file)
{
    struct timespec now, uptime;
    duration started =
        (duration)target->process->sample.start_time * (SECOND / sysconf(_SC_CLK_TCK));

    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    started += duration_from_timespec(now) - duration_from_timespec(uptime);
    return duration_from_timespec(file->st_mtim) >= started - FILE_CLOCK_LAG;
}

/*
 * The file that the process has open is its own, even once /tmp has been cleaned. One that
 * is found by name may be anyone's, or that of an earlier process with the same id.
 */
static int open_map(const struct target *target, const char *path, int writer)
{
    AUTO_FREE char *source = writer >= 0 ? alloc_format("/proc/%d/fd/%d", target->tid, writer)
                                         : alloc_format("/proc/%d/root%s", target->tid, path);
    AUTO_CLOSE int handle = open(source, O_PATH | O_CLOEXEC | (writer >= 0 ? 0 : O_NOFOLLOW));
    struct stat file;

    if (handle < 0 || fstat(handle, &file) < 0 || !S_ISREG(file.st_mode) ||
        file.st_uid != proc_number(target->status, "Uid:", 10) ||
        (writer < 0 && !was_written_since_start(target, &file)))
        return -1;

    AUTO_FREE char *checked = alloc_format("/proc/self/fd/%d", handle);
    return open(checked, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Mono never flushes its map, so the newest methods are only in its buffer. Returns their size. */
static size_t read_unflushed(struct code *code, int writer, char *buffer)
{
    struct memory *memory = code->target->memory;
    const struct mapping *libc = maps_find_code(&code->target->maps, "libc.so.6|libc-2.*");
    uint64_t list = code_find_symbol(code, libc, "_IO_list_all");
    struct stream stream = { .next = list ? memory_u64(memory, list) : 0 };

    for (int i = 0; i < MAX_STREAMS && memory_read(memory, stream.next, &stream, sizeof stream);
         i++) {
        size_t size = stream.write_pointer - stream.write_base;

        if (stream.fd == writer)
            return size <= MAX_UNFLUSHED && memory_read(memory, stream.write_base, buffer, size)
                       ? size
                       : 0;
    }
    return 0;
}

static void add_entry(struct perfmap *map, char *line)
{
    char *size_text, *name;
    uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);

    if (*size_text != ' ' || *name != ' ' || !name[1] || start + size <= start)
        return;
    name++;
    name[strnlen(name, MAX_NAME)] = '\0';
    VEC_PUSH(&map->entries, (struct perfmap_entry){ start, start + size, 0, name });
}

static int compare_entries(const void *left, const void *right)
{
    const struct perfmap_entry *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

void perfmap_parse(struct perfmap *map, size_t size, bool midway)
{
    char *end = map->text + size;
    uint64_t reach = 0;

    for (char *line = map->text, *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        *newline = '\0';
        if (line > map->text || !midway)
            add_entry(map, line);
    }
    VEC_SORT(&map->entries, compare_entries);
    VEC_EACH (entry, &map->entries)
        entry->reach = reach = MAX(reach, entry->end);
}

static void load(struct code *code, struct perfmap *map)
{
    const struct target *target = code->target;
    AUTO_FREE char *path =
        alloc_format("/tmp/perf-%d.map", target_inner_id(target, target->process->pid));
    int writer = find_writer(target, path);
    AUTO_CLOSE int fd = open_map(target, path, writer);
    off_t end = fd >= 0 ? lseek(fd, 0, SEEK_END) : -1;

    if (end < 0)
        return;

    size_t size = (size_t)MIN(end, MAX_TEXT);
    map->text = alloc_resize(NULL, size + MAX_UNFLUSHED, 1);
    if (pread(fd, map->text, size, end - (off_t)size) != (ssize_t)size)
        return;

    /* If the file has grown meanwhile, the buffer no longer continues the text that was read. */
    size_t unflushed = writer >= 0 ? read_unflushed(code, writer, map->text + size) : 0;
    perfmap_parse(map, size + (lseek(fd, 0, SEEK_END) == end ? unflushed : 0), end > MAX_TEXT);
}

static size_t count_starts_up_to(const struct perfmap *map, uint64_t address)
{
    size_t low = 0, high = map->entries.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (map->entries.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *perfmap_name(const struct perfmap *map, uint64_t address)
{
    const char *latest = NULL;

    for (size_t i = count_starts_up_to(map, address);
         i-- > 0 && map->entries.items[i].reach > address;) {
        const struct perfmap_entry *entry = &map->entries.items[i];

        if (entry->end > address && (!latest || entry->name > latest))
            latest = entry->name;
    }
    return latest;
}

void perfmap_close(void *state)
{
    struct perfmap *map = state;

    VEC_FREE(&map->entries);
    free(map->text);
}

/* The map is read only once a frame needs a name. */
static const char *find_name(const struct inspection *inspection, uint64_t address)
{
    struct perfmap *map = inspection->state;

    if (!map->tried && !inspection->code->library->closed)
        load(inspection->code, map);
    map->tried = true;
    return perfmap_name(map, address);
}

void perfmap_name_frames(const struct inspection *inspection, struct thread *thread,
                         const struct trace *trace, perfmap_name_reader *read_name,
                         const char *precompiled)
{
    struct catalog *catalog = inspection->snapshot->catalog;
    struct frame frames[STACK_MAX_FRAMES];
    struct stack named = *thread->stack;

    for (size_t i = 0; i < named.count; i++) {
        const struct site *site = trace->steps[i].site;
        const char *name = NULL;

        frames[i] = named.frames[i];
        if (frames[i].kind == FRAME_MANAGED && !frames[i].function)
            name = find_name(inspection, site->pc - site->is_return);
        else if (precompiled && text_matches(frame_module_name(&frames[i]), precompiled))
            frames[i].kind = FRAME_MANAGED;
        if (name) {
            AUTO_FREE char *copy = alloc_string(name);
            read_name(copy, &frames[i], catalog);
        }
    }
    named.frames = frames;
    thread->stack = catalog_stack(catalog, &named);
}
