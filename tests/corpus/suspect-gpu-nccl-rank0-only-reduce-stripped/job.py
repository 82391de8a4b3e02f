import os, gpu

rank = int(os.environ["RANK"])
world = gpu.ProcessGroup()
world.share_model()

def step():
    gpu.backward(gpu.TINY, 1)
    world.all_reduce()
    gpu.item()

for _ in range(20):
    step()
if rank == 0:
    world.reduce()
    gpu.item()
world.broadcast()
gpu.item()
world.destroy()
