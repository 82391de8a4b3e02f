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
