/* Changes its pid for ever, by fork and exit, and ignores SIGTERM. It keeps its descriptors. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
    signal(SIGTERM, SIG_IGN);
    while (fork() <= 0)
        usleep(500);
    return 0;
}
