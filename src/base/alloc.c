#include "base/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/diag.h"

void *alloc_checked(void *block)
{
    if (!block)
        diag_out_of_memory();
    return block;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return alloc_checked(calloc(count ? count : 1, size));
}

void *alloc_resize(void *block, size_t count, size_t size)
{
    return alloc_checked(reallocarray(block, count ? count : 1, size));
}

char *alloc_string(const char *text)
{
    return alloc_checked(strdup(text));
}

char *alloc_string_or_null(const char *text)
{
    return text ? alloc_string(text) : NULL;
}

char *alloc_format_list(const char *format, va_list arguments)
{
    char *text;
    return alloc_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *alloc_format(const char *format, ...)
{
    return ALLOC_FORMAT_OWN(format);
}

void alloc_replace(char **slot, char *text)
{
    free(*slot);
    *slot = text;
}

/* Cleanups run between a failed call and the caller's look at errno, so they must keep it. */

void alloc_cleanup_memory(void *pointer_to_pointer)
{
    int error = errno;
    free(*(void **)pointer_to_pointer);
    errno = error;
}

void alloc_cleanup_fd(const int *fd)
{
    int error = errno;
    if (*fd >= 0)
        close(*fd);
    errno = error;
}

void alloc_cleanup_file(FILE **file)
{
    int error = errno;
    if (*file)
        fclose(*file);
    errno = error;
}

void alloc_cleanup_dir(DIR **dir)
{
    int error = errno;
    if (*dir)
        closedir(*dir);
    errno = error;
}
