/*
 * duty PERIOD: in each period, given in seconds, computes for a tenth in first() and for 15% in
 * second(), and sleeps in rest(). Ten times a second at most, it prints the seconds that each has
 * taken so far. The others in this folder do the same.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static volatile unsigned sink;

__attribute__((noinline)) static void first(double end)
{
    while (now() < end)
        sink += 1;
}

__attribute__((noinline)) static void second(double end)
{
    while (now() < end)
        sink += 2;
}

__attribute__((noinline)) static void rest(double seconds)
{
    nanosleep(&(struct timespec){ (time_t)seconds, (long)(seconds * 1e9) % 1000000000 }, NULL);
    sink += 3;
}

int main(int argc, char **argv)
{
    double period = argc == 2 ? strtod(argv[1], NULL) : 1, spent[3] = { 0 }, told = 0;

    setlinebuf(stdout);
    for (double a = now();;) {
        if (a - told >= 0.1) {
            printf("%f %f %f\n", spent[0], spent[1], spent[2]);
            told = a;
        }
        first(a + period * 0.1);

        double b = now();
        second(b + period * 0.15);

        double c = now();
        rest(period * 0.75);

        double d = now();
        spent[0] += b - a;
        spent[1] += c - b;
        spent[2] += d - c;
        a = d;
    }
}
