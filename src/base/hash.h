/* FNV-1a. Fingerprints are made with it, so it must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_string(uint64_t hash, const char *text); /* NULL counts as empty */
uint64_t hash_number(uint64_t hash, uint64_t number);
