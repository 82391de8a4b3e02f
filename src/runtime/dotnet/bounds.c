#include "runtime/dotnet/bounds.h"

#define HAS_PATCHPOINTS 1 /* as a method with a loop has, until it is optimised */
#define HAS_INLINE_TREE 2
#define PATCHPOINTS_BEFORE_COUNT 16 /* of local variables, each of which adds four bytes */
#define PATCHPOINTS_AFTER_COUNT 20
#define WAS_INSTRUMENTED UINT32_MAX /* by a profiler, so that there are two tables */

#define KIND_BITS 2
#define KIND_CALL 1 /* a mere call, within a statement that has an entry of its own */
#define IL_BIAS 3   /* below it are the epilogue, the prologue, and code with no IL */

/* Lowest first. */
struct bits {
    struct cursor bytes;
    uint64_t held;
    unsigned count;
};

static uint32_t take_bits(struct bits *bits, unsigned count)
{
    for (; bits->count < count; bits->count += 8)
        bits->held |= cursor_fixed(&bits->bytes, 1) << bits->count;

    uint32_t value = (uint32_t)(bits->held % (UINT64_C(1) << count));
    bits->held >>= count;
    bits->count -= count;
    return value;
}

/* Three bits to a nibble, the highest first; its fourth says that more follow. */
static uint32_t take_number(struct bits *bits)
{
    uint32_t value = 0, nibble;

    do {
        nibble = take_bits(bits, 4);
        value = value << 3 | (nibble & 7);
    } while (nibble & 8);
    return value;
}

static struct cursor find_table(struct cursor info)
{
    uint64_t flags = cursor_fixed(&info, 1);

    if (flags & HAS_PATCHPOINTS) {
        cursor_take(&info, PATCHPOINTS_BEFORE_COUNT);
        cursor_take(&info, 4 * cursor_fixed(&info, 4) + PATCHPOINTS_AFTER_COUNT);
    }
    if (flags & HAS_INLINE_TREE)
        cursor_take(&info, cursor_fixed(&info, 4));

    struct bits head = { .bytes = info };
    uint32_t size = take_number(&head);
    if (size == WAS_INSTRUMENTED) {
        size = take_number(&head);
        take_number(&head);
    }
    take_number(&head); /* the size of the variables' table */
    return cursor_take(&head.bytes, size);
}

bool clr_bounds_find(struct cursor info, uint32_t code_offset, uint32_t *il_offset)
{
    struct bits head = { .bytes = find_table(info) };
    uint32_t count = take_number(&head), last_step_bit = take_number(&head),
             last_il_bit = take_number(&head);
    struct bits entries = { .bytes = head.bytes };
    uint64_t start = 0;
    bool is_found = false;

    if (last_step_bit >= 32 || last_il_bit >= 32)
        return false;
    while (count-- > 0 && !entries.bytes.broken) {
        uint32_t kind = take_bits(&entries, KIND_BITS);

        start += take_bits(&entries, last_step_bit + 1);

        uint32_t il = take_bits(&entries, last_il_bit + 1);
        if (start > code_offset)
            break;
        if (kind != KIND_CALL && il >= IL_BIAS) {
            *il_offset = il - IL_BIAS;
            is_found = true;
        }
    }
    return is_found && !entries.bytes.broken;
}
