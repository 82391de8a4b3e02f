#include "stack/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"

struct symbols {
    const struct module *module;
    uint64_t device, inode;
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it could not be opened */
};

static const Dwfl_Callbacks callbacks = {
    .find_elf = dwfl_build_id_find_elf,
    .find_debuginfo = dwfl_standard_find_debuginfo,
};

void library_clear(struct library *library)
{
    VEC_EACH (symbols, &library->files) {
        dwfl_end((*symbols)->session);
        free(*symbols);
    }
    VEC_FREE(&library->files);
}

static bool has_build_id(int fd, const char *wanted)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    AUTO_FREE char *found = size > 0 ? image_format_build_id(bytes, (size_t)size) : NULL;

    elf_end(elf);
    return found && strcmp(found, wanted) == 0;
}

/* Opens `path` if it is the file that the image was loaded from. */
static int open_same(const char *path, const struct image *image)
{
    struct stat file;

    /* The job chose the name, and a FIFO or a device there must not be opened. */
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return -1;

    /* Device numbers are no test: overlayfs and btrfs show different ones in `maps`. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const char *build_id = image->module->build_id;
    if (fd < 0 || (build_id ? has_build_id(fd, build_id) : file.st_ino == image->head->inode))
        return fd;
    close(fd);
    return -1;
}

static int open_image(const struct target *target, const struct image *image)
{
    const struct mapping *head = image->head;
    char *paths[] = {
        alloc_format("/proc/%d/root%s", target->tid, head->path),
        alloc_format("/proc/%d/exe", target->tid),
        alloc_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, target->tid, head->start,
                     head->end),
        alloc_string(head->path),
    };
    int fd = -1;

    ARRAY_EACH (path, paths) {
        if (fd < 0)
            fd = open_same(*path, image);
        free(*path);
    }
    return fd;
}

static struct symbols *load(const struct target *target, const struct image *image)
{
    struct symbols *symbols = alloc_zeroed(1, sizeof *symbols);
    const char *path = image->module->path;

    /* libdw would send build ids to the servers named here, and wait for them. */
    unsetenv("DEBUGINFOD_URLS");
    *symbols = (struct symbols){
        .module = image->module,
        .device = image->head->device,
        .inode = image->head->inode,
        .session = alloc_checked(dwfl_begin(&callbacks)),
    };

    int fd = open_image(target, image);
    if (fd >= 0) {
        symbols->file = dwfl_report_elf(symbols->session, path, path, fd, 0, true);
        if (!symbols->file)
            close(fd);
    }
    dwfl_report_end(symbols->session, NULL, NULL);
    return symbols;
}

static struct symbols *find_loaded(const struct library *library, const struct image *image)
{
    VEC_EACH (known, &library->files) {
        if ((*known)->module == image->module && (*known)->device == image->head->device &&
            (*known)->inode == image->head->inode)
            return *known;
    }
    return NULL;
}

struct symbols *symbols_of(struct library *library, const struct target *target,
                           struct image *image)
{
    if (!image->symbols_tried && image->is_elf && image->head->inode && !library->closed) {
        struct symbols *symbols =
            find_loaded(library, image) ?: *VEC_PUSH(&library->files, load(target, image));
        image->symbols = symbols->file ? symbols : NULL;
    }
    image->symbols_tried = true;
    return image->symbols;
}

char *symbols_function(struct symbols *symbols, uint64_t address)
{
    GElf_Sym symbol;
    GElf_Off offset;
    const char *name =
        dwfl_module_addrinfo(symbols->file, address, &offset, &symbol, NULL, NULL, NULL);

    /* In a stripped file the nearest symbol below is usually some other function. */
    if (!name || !*name || offset >= symbol.st_size)
        return NULL;

    AUTO_FREE char *bare = alloc_format("%.*s", (int)strcspn(name, "@"), name);
    return cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) ?: TAKE(bare);
}

const char *symbols_line(struct symbols *symbols, uint64_t address, unsigned *line)
{
    Dwfl_Line *row = dwfl_module_getsrc(symbols->file, address);
    int number = 0;
    const char *file = row ? dwfl_lineinfo(row, NULL, &number, NULL, NULL, NULL) : NULL;

    *line = number > 0 ? (unsigned)number : 0;
    return *line ? file : NULL;
}

uint64_t symbols_find(struct symbols *symbols, const char *name)
{
    /* Global symbols come last. */
    for (int i = dwfl_module_getsymtab(symbols->file); --i > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found =
            dwfl_module_getsym_info(symbols->file, i, &symbol, &address, NULL, NULL, NULL);

        if (found && symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
            return address;
    }
    return 0;
}

Dwarf_Frame *symbols_unwind_row(struct symbols *symbols, uint64_t address)
{
    Dwarf_CFI *(*const tables[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
                                                                  dwfl_module_dwarf_cfi };

    ARRAY_EACH (open_table, tables) {
        Dwarf_Addr bias;
        Dwarf_CFI *table = (*open_table)(symbols->file, &bias);
        Dwarf_Frame *row;

        if (table && dwarf_cfi_addrframe(table, address - bias, &row) == 0)
            return row;
    }
    return NULL;
}
