#include "format/members.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a slot is the low bytes of a number");

void members_write(cJSON *object, const struct member *members, const void *record)
{
    for (const struct member *member = members; member->key; member++) {
        uint64_t number = 0;
        char text[sizeof "ffffffffffffffff"];

        memcpy(&number, (const char *)record + member->offset, member->size);
        snprintf(text, sizeof text, "%" PRIx64, number);
        cJSON_AddItemToObjectCS(object, member->key, alloc_checked(cJSON_CreateString(text)));
    }
}

cJSON *members_append(cJSON *array, const struct member *members, const void *record)
{
    cJSON *object = alloc_checked(cJSON_CreateObject());

    cJSON_AddItemToArray(array, object);
    members_write(object, members, record);
    return object;
}

void members_read(const struct field *object, const struct member *members, void *record)
{
    for (const struct member *member = members; member->key; member++) {
        struct field field = field_required(object, member->key);
        uint64_t number = field_hex(field);

        if (number > member->most)
            field_fail(&field, "is out of range");
        else
            memcpy((char *)record + member->offset, &number, member->size);
    }
}
