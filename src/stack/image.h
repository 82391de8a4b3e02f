/* The ELF files that a process has loaded, as its own memory describes them. */
#pragma once

#include "sample/target.h"

struct symbols;

struct image {
    const struct mapping *head; /* the mapping that holds its ELF header */
    bool is_elf;
    uint64_t bias;                      /* an address in the process, less the one in the file */
    uint64_t entry;                     /* where a program starts */
    uint64_t unwind_index;              /* where .eh_frame_hdr is; 0 if it has none */
    uint64_t dynamic;                   /* likewise its dynamic section */
    uint64_t zeroed_start, zeroed_size; /* its .bss */
    const struct module *module;
    struct symbols *symbols; /* see library_for_image() */
    bool symbols_tried;
};

struct images {
    const struct target *target;
    struct catalog *catalog;
    VEC(struct image *) known;
};

/* The image that `address` lies in; NULL in anonymous memory, where runtimes put their code. */
struct image *images_at(struct images *images, uint64_t address);

/* Once the target has new `maps`, and before the old go. False if some image is no longer there. */
bool images_remap(struct images *images);
void images_clear(struct images *images);

/* A file in memory with as much of the image as names its exported functions; or -1. */
int image_copy(struct memory *memory, const struct image *image);

/* In hex. The caller owns it. */
char *image_format_build_id(const uint8_t *bytes, size_t size);
