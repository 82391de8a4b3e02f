#include "base/ranges.h"

#include "base/vec.h"

void ranges_print(FILE *out, int *numbers, size_t count)
{
    if (count > 0)
        qsort(numbers, count, sizeof *numbers, vec_compare_int);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && (long)numbers[last + 1] - numbers[last] <= 1)
            last++;
        fprintf(out, first ? ",%d" : "%d", numbers[first]);
        if (numbers[last] != numbers[first])
            fprintf(out, "-%d", numbers[last]);
    }
}
