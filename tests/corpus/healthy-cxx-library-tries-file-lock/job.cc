#include <future>
#include <iostream>

std::future<int> lock_cache(const char *path);

int main()
{
    std::cin.get();
    return lock_cache("cache.lock").get() < 0;
}
