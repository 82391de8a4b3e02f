/* A negative delay becomes one of four years. */
#include <unistd.h>

static void wait_until(int due, int now)
{
    sleep((unsigned)(due - now) / 32);
}

int main(int argc, char **argv)
{
    (void)argv;
    wait_until(0, argc);
    return 0;
}
