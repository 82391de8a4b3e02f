function work(jobs, out)
    for j in jobs
        put!(out, j^2)
    end
end
jobs = Channel{Int}(8); out = Channel{Int}(8)
foreach(i -> put!(jobs, i), 1:4)
@sync for _ in 1:2
    Threads.@spawn work(jobs, out)
end
