#include "wait/waiter.h"

#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define OBJECTS_LENGTH 160

void waiter_depend_on_anyone(const struct waiter *waiter)
{
    wait_widen(waiter->wait, REACH_OUTSIDE);
    wait_add_holder(waiter->wait, (struct holder){ .kind = HOLDER_ANYONE });
}

void waiter_depend_on_own_process(const struct waiter *waiter)
{
    wait_widen(waiter->wait, REACH_JOB);
    wait_add_holder(waiter->wait,
                    (struct holder){ .kind = HOLDER_SHARER, .id = waiter->target->process->pid });
}

static void add_set(const struct waiter *waiter, struct holder_list *list, bool is_guess)
{
    if (!list->set)
        list->set = catalog_holders(waiter->files->snapshot->catalog,
                                    &(struct holder_set){ list->holders, .is_guess = is_guess });
    wait_add_holder(waiter->wait, (struct holder){ .kind = HOLDER_SET, .set = list->set });
}

void waiter_add_holders(const struct waiter *waiter, struct holder_list *list)
{
    if (list->holders.count > FEW_HOLDERS) {
        add_set(waiter, list, false);
        return;
    }
    VEC_EACH (holder, &list->holders)
        wait_add_holder(waiter->wait, *holder);
}

void waiter_add_unlisted(const struct waiter *waiter)
{
    struct open_files *files = waiter->files;

    if (files->was_consulted && files->unlisted.holders.count > 0)
        add_set(waiter, &files->unlisted, true);
    files->was_consulted = false;
}

void waiter_name_object(const struct waiter *waiter, const char *format, ...)
{
    const char *earlier = waiter->wait->object;
    va_list arguments;

    if (earlier && text_ends_with(earlier, ", ..."))
        return;
    va_start(arguments, format);
    AUTO_FREE char *name = alloc_format_list(format, arguments);
    va_end(arguments);
    alloc_replace(&waiter->wait->object,
                  !earlier ? TAKE(name)
                           : alloc_format("%s, %s", earlier,
                                          strlen(earlier) > OBJECTS_LENGTH ? "..." : name));
}
