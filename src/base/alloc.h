/* Allocation that cannot fail, and scope-based cleanup. */
#pragma once

#include <dirent.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

/* These end the process with a message when memory runs out. The caller owns the result. */
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_string_or_null(const char *text); /* NULL gives NULL */
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *alloc_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

/* The same for the calling function's own variable arguments, which follow `format`. */
#define ALLOC_FORMAT_OWN(format)                                                                   \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = alloc_format_list(format, arguments_);                                       \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

/* Returns `block`, a library's result. If it is NULL, memory has run out, as above. */
void *alloc_checked(void *block) __attribute__((returns_nonnull));

/* Frees *slot and puts `text`, which it now owns, in its place. */
void alloc_replace(char **slot, char *text);

void alloc_cleanup_memory(void *pointer_to_pointer);
void alloc_cleanup_fd(const int *fd);
void alloc_cleanup_file(FILE **file);
void alloc_cleanup_dir(DIR **dir);

#define AUTO(cleanup_function) __attribute__((cleanup(cleanup_function)))
#define AUTO_FREE AUTO(alloc_cleanup_memory)
#define AUTO_CLOSE AUTO(alloc_cleanup_fd)
#define AUTO_FCLOSE AUTO(alloc_cleanup_file)
#define AUTO_CLOSEDIR AUTO(alloc_cleanup_dir)

/* Hands an AUTO pointer over to a new owner. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

/* For a local vector (see vec.h), whose first member is the pointer to its items. */
#define AUTO_VEC AUTO_FREE
