#include "runtime/mono/signals.h"

#include <signal.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/mono/layout.h"

#define MAX_DATA 65536

/* The table has no name, so all that looks like an entry counts. A false one only adds doubt. */
static uint64_t scan(struct memory *memory, const struct mapping *data)
{
    uint64_t signals = 0, end = MIN(data->end, data->start + MAX_DATA);

    for (uint64_t entry = data->start; entry < end; entry += sizeof(uint64_t)) {
        uint32_t number = memory_u32(memory, entry + SIGNAL_INFO_NUMBER);

        if (number > 0 && number < NSIG &&
            memory_u32(memory, entry + SIGNAL_INFO_IS_INSTALLED) == 1)
            signals |= SIGNAL_BIT(number);
    }
    return signals;
}

/* The library's variables may run on into the anonymous mapping that follows its own. */
uint64_t mono_application_signals(const struct target *target)
{
    uint64_t signals = 0, end = 0;

    VEC_EACH (mapping, &target->maps.mappings) {
        if (mapping->writable && text_ends_with(mapping->path, "/libMonoPosixHelper.so"))
            end = mapping->end;
        else if (mapping->start != end || mapping->inode)
            continue;
        signals |= scan(target->memory, mapping);
    }
    return signals;
}
