/* Stands in for a Java 26: it changes only the number that HotSpot's tables give. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#define VARIABLE(name) (*(uintptr_t *)dlsym(RTLD_DEFAULT, "gHotSpotVMStruct" name))

int Agent_OnLoad(void *vm, char *options, void *reserved)
{
    for (uintptr_t entry = VARIABLE("s");; entry += VARIABLE("EntryArrayStride")) {
        const char *field = *(char **)(entry + VARIABLE("EntryFieldNameOffset"));

        if (!field)
            return 1;
        if (strcmp(field, "_vm_major_version") == 0) {
            **(int **)(entry + VARIABLE("EntryAddressOffset")) = 26;
            return 0;
        }
    }
}
