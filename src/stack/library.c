#include "stack/library.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define ROOM_FOR_DEBUG_FILES ((rlim_t)64 << 20)
#define DEBUG_DIR "/usr/lib/debug"

void library_clear(struct library *library)
{
    VEC_EACH (symbols, &library->files)
        symbols_free(*symbols);
    VEC_FREE(&library->files);
    tdestroy(TAKE(library->shared_sites), free);
}

static bool has_build_id(int fd, const char *wanted)
{
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    AUTO_FREE char *found = size > 0 ? image_format_build_id(bytes, (size_t)size) : NULL;

    elf_end(elf);
    return found && strcmp(found, wanted) == 0;
}

/* Opens `path` if it is the module's file. `maps` and stat may differ in device numbers. */
static int open_same(const char *path, const struct symbols *symbols)
{
    const char *build_id = symbols->module->build_id;
    struct stat file;
    int fd = path ? proc_open_regular(path, &file) : -1;

    if (fd < 0 || (build_id ? has_build_id(fd, build_id) : file.st_ino == symbols->inode))
        return fd;
    close(fd);
    return -1;
}

/* Frees the paths, of which some may be NULL. */
static int open_first(char **paths, size_t count, const struct symbols *symbols)
{
    int fd = -1;

    for (size_t i = 0; i < count; i++) {
        if (fd < 0)
            fd = open_same(paths[i], symbols);
        free(paths[i]);
    }
    return fd;
}

static char *path_by_build_id(const char *root, const char *dir, const struct module *module)
{
    const char *id = module->build_id;

    if (!id || strlen(id) <= 2 || id[strspn(id, "0123456789abcdef")])
        return NULL;
    return alloc_format("%s%s/.build-id/%.2s/%s.debug", root, dir, id, id + 2);
}

/* Under a job's tight limit, libc's debug file alone would leave no room to unwind the next stack.
 */
static bool is_cramped(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < ROOM_FOR_DEBUG_FILES;
}

/* libdw knows the usual places on this machine. A job in a container has its own. */
static int find_debug_file(Dwfl_Module *file, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    const struct symbols *symbols = *data;
    Dwarf_Addr bias;

    /* With neither a build id nor a link's checksum, libdw would take any file of that name. */
    if ((!symbols->module->build_id && !link) || is_cramped())
        return -1;

    int fd = dwfl_standard_find_debuginfo(file, data, name, base, path, link, checksum, found);

    /* It is called a second time for the file that several debug files share. */
    dwfl_module_info(file, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    if (fd >= 0 || !symbols->root || bias != (Dwarf_Addr)-1)
        return fd;

    char *by_id = path_by_build_id(symbols->root, DEBUG_DIR, symbols->module);
    AUTO_FREE char *inside = alloc_format("%s%s", symbols->root, path);
    fd = open_first(&by_id, 1, symbols);
    return fd >= 0 ? fd
                   : dwfl_standard_find_debuginfo(file, data, name, base, inside, link, checksum,
                                                  found);
}

static struct symbols *add(struct library *library, const struct module *module)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = find_debug_file };
    struct symbols *symbols = alloc_zeroed(1, sizeof *symbols);

    /* libdw sends build ids to the servers named here, and waits for them. */
    if (library->debuginfod)
        setenv("DEBUGINFOD_URLS", library->debuginfod, true);
    else
        unsetenv("DEBUGINFOD_URLS");
    symbols->module = module;
    symbols->session = alloc_checked(dwfl_begin(&callbacks));
    return *VEC_PUSH(&library->files, symbols);
}

/* Takes over `fd`, which may be -1. */
static void load(struct symbols *symbols, int fd)
{
    const char *path = symbols->module->path;
    void **data;

    if (fd >= 0 && !(symbols->file = dwfl_report_elf(symbols->session, path, path, fd, 0, true)))
        close(fd);
    dwfl_report_end(symbols->session, NULL, NULL);
    if (dwfl_module_info(symbols->file, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        *data = symbols;
}

struct symbols *library_add(struct library *library, const struct module *module, int fd)
{
    struct symbols *symbols = add(library, module);

    load(symbols, fd);
    return symbols->file ? symbols : NULL;
}

static int open_loaded(const struct symbols *symbols, const struct target *target,
                       const struct mapping *head)
{
    char *paths[] = {
        alloc_format("%s%s", symbols->root, head->path),
        alloc_format("/proc/%d/exe", target->tid),
        alloc_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, target->tid, head->start,
                     head->end),
        alloc_string(head->path),
    };

    return open_first(paths, ARRAY_COUNT(paths), symbols);
}

static struct symbols *load_image(struct library *library, const struct target *target,
                                  const struct image *image)
{
    const struct mapping *head = image->head;

    VEC_EACH (known, &library->files) {
        if ((*known)->module == image->module && (*known)->inode == head->inode)
            return *known;
    }

    struct symbols *symbols = add(library, image->module);
    symbols->inode = head->inode;
    symbols->root = alloc_format("/proc/%d/root", target->tid);

    /* The vDSO has no file, and only root can open a library that has been deleted. */
    int fd = head->inode ? open_loaded(symbols, target, head) : -1;
    load(symbols, fd >= 0 ? fd : image_copy(target->memory, image));
    return symbols;
}

struct symbols *library_for_image(struct library *library, const struct target *target,
                                  struct image *image)
{
    if (!image->symbols_tried && image->is_elf && !library->closed) {
        struct symbols *symbols = load_image(library, target, image);
        image->symbols = symbols->file ? symbols : NULL;
    }
    image->symbols_tried = true;
    return image->symbols;
}

static int open_saved(const struct symbols *symbols, const char *dir)
{
    const struct module *module = symbols->module;
    char *paths[] = {
        dir ? path_by_build_id("", dir, module) : NULL,
        dir ? alloc_format("%s/%s.debug", dir, text_basename(module->path)) : NULL,
        dir ? alloc_format("%s/%s", dir, text_basename(module->path)) : NULL,
        alloc_string(module->path),
        path_by_build_id("", DEBUG_DIR, module),
    };

    return open_first(paths, ARRAY_COUNT(paths), symbols);
}

struct symbols *library_for_module(struct library *library, const struct module *module)
{
    VEC_EACH (known, &library->files) {
        if ((*known)->module == module)
            return (*known)->file ? *known : NULL;
    }
    if (library->closed || !module->build_id)
        return NULL;

    return library_add(library, module,
                       open_saved(&(struct symbols){ .module = module }, library->debug_dir));
}
