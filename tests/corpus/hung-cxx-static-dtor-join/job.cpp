// A static object's destructor joins its worker without waking it.
#include <condition_variable>
#include <mutex>
#include <thread>

struct Logger {
    std::mutex lock;
    std::condition_variable wake;
    bool stop = false;
    std::thread worker{ &Logger::drain, this };

    void drain()
    {
        std::unique_lock<std::mutex> held(lock);
        wake.wait(held, [this] { return stop; });
    }
    ~Logger()
    {
        worker.join();
    }
};

static Logger logger;

int main()
{
    return 0;
}
