import os, time, gpu

rank = int(os.environ["RANK"])
os.environ["NCCL_HOSTID"] = f"host{rank}"
world = gpu.ProcessGroup()
world.share_model()

def step():
    gpu.backward(gpu.TINY, 1)
    world.all_reduce()
    gpu.item()

for _ in range(20):
    step()
end, more = time.time() + 12, True
while more:
    if rank == 0 and time.time() > end:
        open("enough", "w").close()
    step()
    more = not os.path.exists("enough")
    world.broadcast()
    gpu.item()
world.destroy()
