/* Portable PDB, as Roslyn writes it: ECMA-335 metadata that has only the tables for debugging. */
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/assembly/symbol_file.h"

#define MAGIC 0x424a5342 /* "BSJB" */
#define PACKED_MAGIC "MPDB"
#define MAX_FALSE_MAGICS 16
#define BEST_DEFLATION 1032
#define MAX_PATH 4096
#define MAX_STREAMS 16

enum {
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD = 0x31,
    WIDE_GUIDS = 2,
    WIDE_BLOBS = 4,
};

struct pdb {
    struct cursor blobs, documents, methods;
    size_t blob_width, document_width; /* of an index */
    size_t document_size;
};

static struct cursor find_stream(struct cursor file, const char *name)
{
    struct cursor head = file;
    bool is_metadata = cursor_fixed(&head, 4) == MAGIC;

    cursor_take(&head, 8);                      /* the format's version */
    cursor_take(&head, cursor_fixed(&head, 4)); /* the runtime's */
    cursor_take(&head, 2);                      /* flags */
    for (uint64_t count = cursor_fixed(&head, 2); is_metadata && count - 1 < MAX_STREAMS; count--) {
        struct cursor stream = cursor_at(file, cursor_fixed(&head, 4));
        uint64_t size = cursor_fixed(&head, 4);
        size_t length = head.left ? strnlen((const char *)head.bytes, head.left) : 0;
        struct cursor label = cursor_take(&head, length / 4 * 4 + 4);

        if (label.left && strcmp((const char *)label.bytes, name) == 0)
            return cursor_take(&stream, size);
    }
    return (struct cursor){ .broken = true };
}

static struct cursor read_guid(struct cursor file)
{
    struct cursor stream = find_stream(file, "#Pdb");

    return cursor_take(&stream, SYMBOL_FILE_GUID_SIZE);
}

static struct pdb open_pdb(struct cursor file)
{
    struct cursor tables = cursor_at(find_stream(file, "#~"), 6);
    uint64_t flags = cursor_fixed(&tables, 2), present = cursor_fixed(&tables, 8);

    cursor_take(&tables, 8); /* which are sorted */

    struct cursor counts = cursor_take(&tables, 4 * (uint64_t)__builtin_popcountll(present));
    uint64_t documents = cursor_fixed(&counts, 4), methods = cursor_fixed(&counts, 4);
    struct pdb pdb = {
        .blobs = find_stream(file, "#Blob"),
        .blob_width = flags & WIDE_BLOBS ? 4 : 2,
        .document_width = documents > UINT16_MAX ? 4 : 2,
    };

    /* They must be the first two tables, as the sizes of others are not known here. */
    tables.broken |= present % (UINT64_C(2) << TABLE_METHOD) != UINT64_C(3) << TABLE_DOCUMENT;
    pdb.document_size = 2 * (pdb.blob_width + (flags & WIDE_GUIDS ? 4 : 2));
    pdb.documents = cursor_take(&tables, documents * pdb.document_size);
    pdb.methods = cursor_take(&tables, methods * (pdb.document_width + pdb.blob_width));
    return pdb;
}

static struct cursor blob_at(const struct pdb *pdb, uint64_t index)
{
    struct cursor blob = cursor_at(pdb->blobs, index);

    return cursor_take(&blob, cursor_packed(&blob));
}

/* A path is a separator, and a list of blobs. */
static char *name_document(const struct pdb *pdb, uint32_t row)
{
    struct cursor document = cursor_at(pdb->documents, (uint64_t)(row - 1) * pdb->document_size);
    struct cursor parts = blob_at(pdb, cursor_fixed(&document, pdb->blob_width));
    int separator = (int)cursor_fixed(&parts, 1);
    struct text text;

    if (document.broken || parts.left == 0)
        return NULL;

    FILE *out = text_begin(&text);
    while (parts.left > 0 && ftell(out) < MAX_PATH) {
        struct cursor part = blob_at(pdb, cursor_packed(&parts));

        if (part.left > 0)
            fwrite(part.bytes, 1, part.left, out);
        if (parts.left > 0 && separator)
            fputc(separator, out);
    }
    return text_end(&text);
}

struct position {
    uint32_t offset, document, line;
    bool has_offset;
};

/* Reads one record. False if it gives no line: it changes the document, or marks hidden code. */
static bool read_record(struct cursor *points, struct position *position)
{
    uint32_t advance = cursor_packed(points);

    if (advance == 0 && position->has_offset) {
        position->document = cursor_packed(points);
        return false;
    }
    position->offset += advance;
    position->has_offset = true;

    uint32_t lines = cursor_packed(points), columns = cursor_packed(points);
    if (lines == 0 && columns == 0)
        return false;
    position->line +=
        position->line ? (uint32_t)cursor_packed_signed(points) : cursor_packed(points);
    cursor_packed(points); /* the column */
    return true;
}

static char *find_line(struct cursor file, uint32_t token, uint32_t il_offset, unsigned *line)
{
    const struct pdb pdb = open_pdb(file);
    uint64_t row = (token - 1) & SYMBOL_FILE_ROW_MASK;
    struct cursor method = cursor_at(pdb.methods, row * (pdb.document_width + pdb.blob_width));
    struct position position = { .document = (uint32_t)cursor_fixed(&method, pdb.document_width) };
    struct cursor points = blob_at(&pdb, cursor_fixed(&method, pdb.blob_width));
    struct position found = { 0 };

    cursor_packed(&points); /* the signature of its local variables */
    if (!position.document)
        position.document = cursor_packed(&points);
    while (points.left > 0) {
        if (read_record(&points, &position) && position.offset <= il_offset)
            found = position;
    }
    *line = found.line;
    return found.line && !points.broken ? name_document(&pdb, found.document) : NULL;
}

const struct symbol_format pdb_format = { ".pdb", false, read_guid, find_line };

/* Its size, and then a deflated stream with no header. */
static uint8_t *inflate_pdb(struct cursor packed, size_t *size)
{
    *size = cursor_fixed(&packed, 4);
    if (*size - 1 >= SYMBOL_FILE_MAX_SIZE || *size / BEST_DEFLATION > packed.left)
        return NULL;

    AUTO_FREE uint8_t *file = alloc_resize(NULL, *size, 1);
    z_stream stream = {
        .next_in = (Bytef *)packed.bytes,
        .avail_in = (uInt)packed.left,
        .next_out = file,
        .avail_out = (uInt)*size,
    };
    bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                    inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;

    inflateEnd(&stream);
    return is_whole ? TAKE(file) : NULL;
}

/* It is sought by its mark, as an assembly in memory may lie as in its file or not. */
uint8_t *pdb_unpack(struct cursor assembly, size_t *size)
{
    const size_t length = strlen(PACKED_MAGIC);
    uint8_t *file = NULL;

    for (int i = 0; i < MAX_FALSE_MAGICS && !file && assembly.left > 0; i++) {
        const uint8_t *mark = memmem(assembly.bytes, assembly.left, PACKED_MAGIC, length);

        if (!mark)
            break;
        assembly = cursor_at(assembly, (size_t)(mark - assembly.bytes) + length);
        file = inflate_pdb(assembly, size);
    }
    return file;
}
