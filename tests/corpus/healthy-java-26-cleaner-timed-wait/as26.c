/* Stands in for a Java 26: it changes only the number that HotSpot's tables give. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define VARIABLE(name) (*(uintptr_t *)dlsym(RTLD_DEFAULT, "gHotSpotVMStruct" name))

int Agent_OnLoad(UNUSED void *vm, UNUSED char *options, UNUSED void *reserved)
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
