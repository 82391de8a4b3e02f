a, b = ReentrantLock(), ReentrantLock()
function transfer(x, y)
    lock(x) do
        sleep(6)
        lock(() -> 1, y)
    end
end
foreach(wait, [Threads.@spawn(transfer(a, b)), Threads.@spawn(transfer(a, b))])
