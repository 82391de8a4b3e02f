/* signal-later PID SIGNAL: takes a reference, says "ready", and signals at the end of its input. */
#include <err.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "os/process_ref.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: signal-later PID SIGNAL");

    AUTO(process_ref_close)
    struct process_ref process = process_ref_open((pid_t)strtol(argv[1], NULL, 10));

    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    process_ref_signal(&process, (int)strtol(argv[2], NULL, 10));
    return 0;
}
