#include "format/members.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a member is the low bytes of a number");

static cJSON *make_value(const struct member *member, uint64_t number)
{
    char text[sizeof "ffffffffffffffff"];

    if (member->style == MEMBER_AS_FLAG)
        return cJSON_CreateBool(number != 0);
    if (member->style == MEMBER_AS_NAME)
        return cJSON_CreateString(member->names->items[number]);
    if (member->style == MEMBER_AS_NUMBER)
        return cJSON_CreateNumber(number > member->most ? 0 : (double)number);
    snprintf(text, sizeof text, "%" PRIx64, number);
    return cJSON_CreateString(text);
}

void members_write(cJSON *object, const struct member *members, const void *record)
{
    for (const struct member *member = members; member->key; member++) {
        uint64_t number = 0;

        memcpy(&number, (const char *)record + member->offset, member->size);
        if (number || member->is_required)
            cJSON_AddItemToObjectCS(object, member->key, alloc_checked(make_value(member, number)));
    }
}

cJSON *members_append(cJSON *array, const struct member *members, const void *record)
{
    cJSON *object = alloc_checked(cJSON_CreateObject());

    cJSON_AddItemToArray(array, object);
    members_write(object, members, record);
    return object;
}

/* False if it is not one of the member's values. */
static bool read_value(const struct member *member, struct field field, uint64_t *number)
{
    if (member->style == MEMBER_AS_FLAG) {
        *number = field_bool(field);
        return true;
    }
    if (member->style == MEMBER_AS_NAME) {
        *number = field_enum(field, member->names, UINT32_MAX);
        return *number != UINT32_MAX;
    }
    *number = member->style == MEMBER_AS_HEX ? field_hex(field)
                                             : (uint64_t)field_number(field, (double)member->most);
    return *number <= member->most;
}

void members_read(const struct field *object, const struct member *members, void *record)
{
    for (const struct member *member = members; member->key; member++) {
        struct field field =
            (member->is_required ? field_required : field_optional)(object, member->key);
        uint64_t number;

        if (!field.json)
            continue;
        if (read_value(member, field, &number))
            memcpy((char *)record + member->offset, &number, member->size);
        else
            field_fail(&field, "has a value that this hangdog does not know");
    }
}
