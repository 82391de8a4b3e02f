#include "format/members.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a slot is the low bytes of a number");

void slots_write(cJSON *object, const struct slot *slots, const void *record)
{
    for (const struct slot *slot = slots; slot->key; slot++) {
        uint64_t number = 0;
        char text[sizeof "ffffffffffffffff"];

        memcpy(&number, (const char *)record + slot->offset, slot->size);
        snprintf(text, sizeof text, "%" PRIx64, number);
        cJSON_AddItemToObjectCS(object, slot->key, alloc_checked(cJSON_CreateString(text)));
    }
}

cJSON *slots_append(cJSON *array, const struct slot *slots, const void *record)
{
    cJSON *object = alloc_checked(cJSON_CreateObject());

    cJSON_AddItemToArray(array, object);
    slots_write(object, slots, record);
    return object;
}

void slots_read(const struct field *object, const struct slot *slots, void *record)
{
    for (const struct slot *slot = slots; slot->key; slot++) {
        struct field field = field_required(object, slot->key);
        uint64_t number = field_hex(field);

        if (number > slot->most)
            field_fail(&field, "is out of range");
        else
            memcpy((char *)record + slot->offset, &number, slot->size);
    }
}
