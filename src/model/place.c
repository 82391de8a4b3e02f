#include "model/place.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/fields.h"

struct place place_of_frame(const struct frame *frame, pid_t tid, const char *task)
{
    return (struct place){
        .tid = tid,
        .task = alloc_string_or_null(task),
        .function = alloc_string_or_null(frame->function),
        .file = alloc_string_or_null(frame->file),
        .line = frame->line,
        .source = alloc_string_or_null(frame->source),
        .is_private = frame->is_private,
    };
}

struct frame place_as_frame(const struct place *place)
{
    return (struct frame){
        .function = place->function,
        .file = place->file,
        .line = place->line,
        .source = place->source,
        .is_private = place->is_private,
    };
}

struct place place_copy(const struct place *place)
{
    struct place copy = *place;

    type_unshare(&place_type, &copy);
    return copy;
}

bool place_is_at(const struct place *place, const struct frame *frame)
{
    return place->line == frame->line && strcmp(place->file ?: "", frame->file ?: "") == 0 &&
           strcmp(place->function ?: "", frame->function ?: "") == 0;
}

const char *place_quote(const struct place *place, bool is_for_others)
{
    return is_for_others && place->is_private ? NULL : place->source;
}

char *place_describe(const struct place *place)
{
    struct text text;
    FILE *out = text_begin(&text);

    if (place->file)
        fputs(text_basename(place->file), out);
    if (place->file && place->line)
        fprintf(out, ":%u", place->line);
    if (place->function)
        fprintf(out, "%sin %s", place->file ? " " : "", place->function);
    return text_end(&text);
}

void place_clear(struct place *place)
{
    type_clear(&place_type, place);
}

void place_vec_clear(place_vec *places)
{
    VEC_EACH (place, places)
        place_clear(place);
    VEC_FREE(places);
}
