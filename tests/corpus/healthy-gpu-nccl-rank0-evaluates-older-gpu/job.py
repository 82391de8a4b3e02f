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
    for _ in range(40):
        gpu.launch(gpu.TRAINING, 300)
    gpu.synchronize()
step()
world.destroy()
