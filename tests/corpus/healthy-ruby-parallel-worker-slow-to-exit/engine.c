#include <stdlib.h>
#include <unistd.h>

static pid_t owner;

static void engine_shutdown(void)
{
    if (getpid() != owner)
        sleep(12);
}

void engine_start(void)
{
    owner = getpid();
    atexit(engine_shutdown);
}
