/* Memory is the only copy that is sure to be right: the file may have been deleted or rebuilt. */
#include "stack/image.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_SEGMENTS 64
#define MAX_NOTES_SIZE 4096
#define MAX_BUILD_ID 64
#define MAX_COPY_SIZE ((size_t)32 << 20)

char *image_format_build_id(const uint8_t *bytes, size_t size)
{
    char *text = alloc_zeroed(size + 1, 2);

    for (size_t i = 0; i < size; i++)
        sprintf(text + 2 * i, "%02x", bytes[i]);
    return text;
}

static char *find_build_id(struct memory *memory, uint64_t at, const Elf64_Phdr *segment)
{
    uint64_t end = at + MIN(segment->p_memsz, MAX_NOTES_SIZE),
             align = segment->p_align == 8 ? 8 : 4;
    Elf64_Nhdr note;
    uint8_t id[MAX_BUILD_ID];

    while (at + sizeof note <= end && memory_read(memory, at, &note, sizeof note)) {
        uint64_t contents = roundup(at + sizeof note + note.n_namesz, align);

        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            note.n_descsz <= sizeof id && memory_read(memory, contents, id, note.n_descsz))
            return image_format_build_id(id, note.n_descsz);
        at = roundup(contents + note.n_descsz, align);
    }
    return NULL;
}

static bool read_segments(struct memory *memory, uint64_t start, Elf64_Ehdr *header,
                          Elf64_Phdr *segments)
{
    return memory_read(memory, start, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phnum <= MAX_SEGMENTS &&
           memory_read(memory, start + header->e_phoff, segments,
                       header->e_phnum * sizeof *segments);
}

/* Fills in the image from its program headers, and returns its build id. */
static char *read_headers(struct memory *memory, struct image *image)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    char *build_id = NULL;

    if (!read_segments(memory, image->head->start, &header, segments))
        return NULL;
    for (size_t i = 0; i < header.e_phnum && !image->is_elf; i++) {
        image->is_elf = segments[i].p_type == PT_LOAD;
        if (image->is_elf)
            image->bias = image->head->start - (segments[i].p_vaddr - segments[i].p_offset);
    }
    for (size_t i = 0; i < header.e_phnum; i++) {
        uint64_t address = image->bias + segments[i].p_vaddr;

        if (segments[i].p_type == PT_GNU_EH_FRAME)
            image->unwind_index = address;
        if (segments[i].p_type == PT_DYNAMIC)
            image->dynamic = address;
        if (segments[i].p_type == PT_LOAD && segments[i].p_memsz > segments[i].p_filesz) {
            image->zeroed_start = address + segments[i].p_filesz;
            image->zeroed_size = segments[i].p_memsz - segments[i].p_filesz;
        }
        if (segments[i].p_type == PT_NOTE && !build_id)
            build_id = find_build_id(memory, address, &segments[i]);
    }
    image->entry = image->bias + header.e_entry;
    return build_id;
}

/* The loader has turned the dynamic section's offsets into addresses. */
static void unrelocate(Elf64_Dyn *entries, size_t count, uint64_t bias)
{
    for (Elf64_Dyn *entry = entries; entry < entries + count; entry++) {
        if ((entry->d_tag == DT_SYMTAB || entry->d_tag == DT_STRTAB || entry->d_tag == DT_HASH ||
             entry->d_tag == DT_GNU_HASH) &&
            entry->d_un.d_ptr >= bias)
            entry->d_un.d_ptr -= bias;
    }
}

static bool copy_segment(struct memory *memory, const struct image *image,
                         const Elf64_Phdr *segment, int file)
{
    size_t size = MIN(segment->p_filesz, MAX_COPY_SIZE);
    AUTO_FREE void *bytes = memory_copy(memory, image->bias + segment->p_vaddr, size);

    if (!bytes)
        return false;
    if (segment->p_type == PT_DYNAMIC)
        unrelocate(bytes, size / sizeof(Elf64_Dyn), image->bias);
    return pwrite(file, bytes, size, (off_t)segment->p_offset) == (ssize_t)size;
}

int image_copy(struct memory *memory, const struct image *image)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    int file = memfd_create("image", MFD_CLOEXEC);
    bool copied = file >= 0 && read_segments(memory, image->head->start, &header, segments);

    /* The first segment holds the symbols. Section headers are never loaded. */
    for (size_t i = 0; copied && i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_DYNAMIC ||
            (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0))
            copied = copy_segment(memory, image, &segments[i], file);
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    if (copied && pwrite(file, &header, sizeof header, 0) == sizeof header)
        return file;
    alloc_cleanup_fd(&file);
    return -1;
}

static const struct mapping *find_head(const struct maps *maps, const struct mapping *mapping)
{
    const struct mapping *head = mapping;

    /* With some linkers, later segments also begin in the file's first page. */
    for (const struct mapping *at = mapping; mapping->inode && at-- > maps->mappings.items;) {
        if (at->inode == mapping->inode && at->device == mapping->device && !at->shared &&
            (head->offset != 0 ||
             (at->end == head->start && at->end - at->start <= (uint64_t)getpagesize())))
            head = at;
        else if (at->inode || head->offset == 0)
            break;
    }
    return head;
}

struct image *images_at(struct images *images, uint64_t address)
{
    const struct mapping *mapping = maps_at(&images->target->maps, address);
    if (!mapping || mapping->shared || (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0))
        return NULL;

    const struct mapping *head = find_head(&images->target->maps, mapping);
    VEC_EACH (known, &images->known) {
        if ((*known)->head == head)
            return *known;
    }

    struct image *image = alloc_zeroed(1, sizeof *image);
    *image = (struct image){ .head = head, .bias = head->start - head->offset };

    AUTO_FREE char *build_id = read_headers(images->target->memory, image);
    image->module = catalog_module(images->catalog, head->path, build_id);
    VEC_PUSH(&images->known, image);
    return image;
}

bool images_remap(struct images *images)
{
    VEC_EACH (image, &images->known) {
        const struct mapping *old = (*image)->head,
                             *head = maps_at(&images->target->maps, old->start);

        if (!head || head->start != old->start || head->inode != old->inode ||
            strcmp(head->path, old->path) != 0)
            return false;
        (*image)->head = head;
    }
    return true;
}

void images_clear(struct images *images)
{
    VEC_EACH (image, &images->known)
        free(*image);
    VEC_FREE(&images->known);
}
