#include <future>
#include <iostream>

std::future<double> integrate(std::chrono::seconds budget);

int main()
{
    std::cout << integrate(std::chrono::seconds(55)).get() << '\n';
}
