#include <stdio.h>
#include <string.h>

#include "base/diag.h"
#include "base/text.h"

int main(int argc, char **argv)
{
    text_init();
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts(PACKAGE_STRING) < 0;
    diag_say("usage: hangdog --version");
    return 2;
}
