#include "format/field.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

static char *describe_path(const struct field *field)
{
    char *path = alloc_string("");

    for (; field->parent; field = field->parent) {
        const char *dot = field->parent->parent ? "." : "";
        alloc_replace(&path, field->key ? alloc_format("%s%s%s", dot, field->key, path)
                                        : alloc_format("[%zu]%s", field->index, path));
    }
    return path;
}

void field_fail(const struct field *field, const char *format, ...)
{
    if (*field->fault)
        return;

    AUTO_FREE char *path = describe_path(field);
    AUTO_FREE char *words = ALLOC_FORMAT_OWN(format);
    *field->fault = alloc_format("%s %s", path, words);
}

static bool is_present_as(const struct field *field, cJSON_bool (*is_type)(const cJSON *),
                          const char *type)
{
    if (field->json && !is_type(field->json))
        field_fail(field, "must be %s", type);
    return field->json && is_type(field->json);
}

struct field field_optional(const struct field *object, const char *key)
{
    struct field member = { .parent = object, .key = key, .fault = object->fault };

    if (is_present_as(object, cJSON_IsObject, "an object"))
        member.json = cJSON_GetObjectItemCaseSensitive(object->json, key);
    if (cJSON_IsNull(member.json))
        member.json = NULL;
    return member;
}

struct field field_required(const struct field *object, const char *key)
{
    struct field member = field_optional(object, key);

    if (!member.json)
        field_fail(&member, "is missing");
    return member;
}

struct field field_first(const struct field *array)
{
    struct field item = { .parent = array, .fault = array->fault };

    if (is_present_as(array, cJSON_IsArray, "an array"))
        item.json = array->json->child;
    return item;
}

const char *field_string(struct field field)
{
    return is_present_as(&field, cJSON_IsString, "a string") ? field.json->valuestring : NULL;
}

bool field_bool(struct field field)
{
    return is_present_as(&field, cJSON_IsBool, "true or false") && cJSON_IsTrue(field.json);
}

double field_number(struct field field, double least, double most)
{
    if (!is_present_as(&field, cJSON_IsNumber, "a number"))
        return 0;
    if (field.json->valuedouble >= least && field.json->valuedouble <= most)
        return field.json->valuedouble;
    field_fail(&field, "must be from %.0f to %.0f", least, most);
    return 0;
}

int64_t field_integer(struct field field, int64_t least, int64_t most)
{
    double number = field_number(field, (double)least, (double)most);
    int64_t whole = (int64_t)number;

    if (number < (double)whole || number > (double)whole)
        field_fail(&field, "must be a whole number");
    return MIN(MAX(whole, least), most); /* a bound may have been rounded */
}

int field_natural(struct field field)
{
    return (int)field_integer(field, 0, INT_MAX);
}

time_t field_date(struct field field)
{
    const char *text = field_string(field);
    struct tm parts = { 0 };
    const char *rest = text ? strptime(text, "%FT%T%z", &parts) : NULL;
    long zone = parts.tm_gmtoff; /* timegm() resets it */

    if (text && (!rest || *rest))
        field_fail(&field, "must be a time such as 2026-01-31T23:59:00Z");
    return rest ? timegm(&parts) - zone : 0;
}

uint64_t field_hex(struct field field)
{
    const char *text = field_string(field);
    char *end;

    if (!text)
        return 0;
    errno = 0;
    uint64_t number = strtoull(text, &end, 16);
    if (!isxdigit((unsigned char)*text) || *end || errno)
        field_fail(&field, "must be a hexadecimal number of up to 64 bits");
    return number;
}

unsigned field_enum(struct field field, const struct names *names, unsigned otherwise)
{
    const char *name = field_string(field);
    int value = name ? names_find(names, name) : -1;

    return value < 0 ? otherwise : (unsigned)value;
}
