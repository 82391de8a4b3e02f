// streams HOW STATUS: writes through C++'s or Fortran's own buffers, and then is stuck in exit().
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>

extern "C" void report_();

static std::ofstream out;

int main(int, char **argv)
{
    std::string how = argv[1];

    std::ios::sync_with_stdio(false);
    std::atexit([] { pause(); });
    out.open(how == "unflushed-pipe" ? "/dev/stdout"
             : how == "discarded"    ? "/dev/null"
                                     : "out.txt");
    out << "result\n";
    if (how.rfind("unflushed", 0) != 0 && how != "discarded")
        out.flush();
    if (how == "printed")
        std::cout << "result";
    if (how == "terminated") {
        std::set_terminate([] { pause(); });
        std::atexit([] { throw 0; });
    }
    if (how == "wide")
        std::wcout << L"result";
    if (how == "fortran")
        report_();
    return std::stoi(argv[2]);
}
