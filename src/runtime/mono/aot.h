/* Assemblies that were compiled ahead of time, such as mscorlib.dll.so. */
#pragma once

#include "runtime/mono/method.h"

struct mono_aot_file {
    uint64_t entry;   /* in the domain's AOT table */
    uint64_t info;    /* its MonoAotFileInfo */
    uint64_t *starts; /* of its methods, by index */
    uint32_t count;   /* 0 if the file cannot be read */
};

struct mono_aot_file *mono_aot_open(const struct inspection *inspection, uint64_t entry);
void mono_aot_free(struct mono_aot_file *file);

bool mono_aot_find(struct memory *memory, const struct mono_aot_file *file, uint64_t address,
                   struct mono_method *method);
