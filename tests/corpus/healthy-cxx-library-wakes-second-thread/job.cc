#include <future>

std::future<void> when_staged(const char *path);

int main()
{
    when_staged("input").get();
}
