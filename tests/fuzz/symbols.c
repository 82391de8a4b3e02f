/* Any bytes as an assembly, as its symbol file, and as the compiler's table for one of its methods.
 */
#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/assembly/symbol_file.h"
#include "runtime/dotnet/bounds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_lines(const struct symbol_format *format, struct cursor file)
{
    unsigned line;

    format->guid(file);
    for (uint32_t row = 0; row < 8; row++)
        free(format->find_line(file, row, row * row, &line));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct cursor bytes = { data, size, false };
    size_t unpacked_size;
    AUTO_FREE uint8_t *unpacked = pdb_unpack(bytes, &unpacked_size);
    uint32_t il_offset;

    read_lines(&mdb_format, bytes);
    read_lines(&pdb_format, unpacked ? (struct cursor){ unpacked, unpacked_size, false } : bytes);
    clr_bounds_find(bytes, (uint32_t)size, &il_offset);
    return 0;
}
