#include "top/board.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/text.h"

struct board *board_new(void)
{
    struct board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (board == MAP_FAILED)
        return NULL;

    /* It has the text of the user's jobs, and a core file would fill in every page. */
    madvise(board, sizeof *board, MADV_DONTDUMP);
    board->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return board->bell < 0 ? NULL : board;
}

void board_ring(const struct board *board)
{
    eventfd_write(board->bell, 1);
}

/* An earlier writer may have been killed half way, and left the count odd. */
void board_post(_Atomic uint64_t *count, void *posted, const void *value, size_t size)
{
    *count |= 1;
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(posted, value, size);
    ++*count;
}

bool board_fetch(const _Atomic uint64_t *count, const void *posted, void *value, size_t size,
                 uint64_t *seen)
{
    uint64_t before = *count;

    if (before == *seen || before % 2)
        return false;

    AUTO_FREE void *copy = memcpy(alloc_resize(NULL, 1, size), posted, size);
    atomic_thread_fence(memory_order_seq_cst);
    if (*count != before)
        return false;
    memcpy(value, copy, size);
    *seen = before;
    return true;
}

void board_put(char *field, size_t size, const char *text)
{
    AUTO_FREE char *fitting = text_shorten(text ?: "", size - 1);

    snprintf(field, size, "%s", fitting);
}
