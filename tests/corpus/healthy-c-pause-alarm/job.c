/* pause() with no timeout, ended after 12 s by alarm(). */
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t rang;

static void on_alarm(int sig)
{
    rang = sig;
}

int main(void)
{
    signal(SIGALRM, on_alarm);
    alarm(12);
    while (!rang)
        pause();
    return 0;
}
