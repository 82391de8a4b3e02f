import gpu

world = gpu.ProcessGroup()
world.share_model()
if world.rank == 0:
    world.reduce()
else:
    world.broadcast()
gpu.item()
