/* Sleeps for ever under three known calls, of which the innermost is inlined. */
#include <stdio.h>
#include <unistd.h>

void own_outer(void);

static volatile int no_tail_call;

__attribute__((always_inline)) static inline void own_inner(void)
{
    pause(); /* inner */
    no_tail_call++;
}

__attribute__((noinline)) static void own_middle(void)
{
    own_inner(); /* middle */
    no_tail_call++;
}

__attribute__((noinline)) void own_outer(void)
{
    puts("ready");
    fflush(stdout);
    own_middle(); /* outer */
    no_tail_call++;
}

#ifndef LIBRARY
int main(void)
{
    own_outer();
    return 0;
}
#endif
