# Parks tasks in many kinds of wait, and has Julia write their backtraces to standard error.
const ledger, orders = ReentrantLock(), Channel{Int}(0)

@inline next_order() = take!(orders)
function keep_ledger()
    lock(ledger) do
        next_order() + 1
    end
end
nest(depth; last) = depth == 0 ? last() : nest(depth - 1; last) + 1

keeper = @async keep_ledger()
tasks = [
    keeper,
    @async(nest(3, last = () -> (lock(ledger); 0))),
    @async(sleep(1000)),
    @async(run(`sleep 1000`)),
]
@async begin
    while any(task -> task.queue in (nothing, Base.workqueue_for(1).queue), tasks)
        sleep(0.01)
    end
    ccall(:jl_print_task_backtraces, Cvoid, (Cint,), 0)
    touch("ready")
    wait(Base.Event()) # the thread stays on this task's stack
end
begin
    answer = 0
    @something nothing fetch(keeper)
end
