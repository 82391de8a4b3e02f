#include "base/diag.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

/* The one piece of global state: an allocation can fail anywhere. */
static int failure_status = EXIT_FAILURE;

void diag_say(const char *format, ...)
{
    AUTO_FREE char *message = ALLOC_FORMAT_OWN(format);
    AUTO_FREE char *clean = text_clean(message, TEXT_FOR_TERMINAL);

    dprintf(STDERR_FILENO, "hangdog: %s\n", clean);
}

void diag_out_of_memory(void)
{
    static const char message[] = "hangdog: out of memory\n";

    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(failure_status);
}

void diag_set_failure_status(int status)
{
    failure_status = status;
}
