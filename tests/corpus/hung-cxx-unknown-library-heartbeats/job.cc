#include <future>

void start_liveness();

int main()
{
    std::promise<void> staged;
    start_liveness();
    staged.get_future().get();
}
