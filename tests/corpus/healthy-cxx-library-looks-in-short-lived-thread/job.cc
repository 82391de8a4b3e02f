#include <future>

std::future<void> when_mounted(const char *marker);

int main()
{
    when_mounted("mounted").get();
}
