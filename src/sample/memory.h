/* Another process's memory, through a cache. A read can block for ever: only a worker may read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORD sizeof(uint64_t)

struct memory;

/* `fd` is the process's open `mem` file, which stays the caller's. */
struct memory *memory_new(int fd);
void memory_free(struct memory *memory);

/* False unless all of it could be read. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* 0 if it cannot be read. */
uint32_t memory_u32(struct memory *memory, uint64_t address);
uint64_t memory_u64(struct memory *memory, uint64_t address);
uint64_t memory_item(struct memory *memory, uint64_t array, uint64_t index); /* of words */

/* The bytes, and a NUL after them. The caller owns the result; NULL unless all could be read. */
void *memory_copy(struct memory *memory, uint64_t address, size_t size);

/* A C string, cut at `limit` bytes. The caller owns it; NULL if it cannot be read. */
char *memory_string(struct memory *memory, uint64_t address, size_t limit);

/* The same for the string that the word at `pointer` points to. */
char *memory_string_at(struct memory *memory, uint64_t pointer, size_t limit);

/* Whether the C string at `address` is `text`. False for one that is longer than any name. */
bool memory_string_is(struct memory *memory, uint64_t address, const char *text);

/* Drops the cache, since the process has run. */
void memory_forget(struct memory *memory);

/* Exchanges what two caches of one process hold, so that one can keep an earlier instant. */
void memory_swap(struct memory *a, struct memory *b);

/* Until the next call, reads at `address` come from `copy`, a stack saved at one instant. */
void memory_overlay(struct memory *memory, uint64_t address, const void *copy, size_t size);
