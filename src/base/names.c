#include "base/names.h"

#include <string.h>

int names_find(const struct names *names, const char *name)
{
    for (size_t value = 0; value < names->count; value++) {
        if (names->items[value] && strcmp(names->items[value], name) == 0)
            return (int)value;
    }
    return -1;
}
