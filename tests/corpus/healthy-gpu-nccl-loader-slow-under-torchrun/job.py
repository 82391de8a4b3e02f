import os, threading, time, torch, gpu

rank = int(os.environ["RANK"])
guard = threading.Lock()

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 30

    def __getitem__(self, index):
        if rank == 2 and index == 20:
            time.sleep(12)
        with guard:
            return torch.randn(16)

world = gpu.ProcessGroup()
world.share_model()
for batch in torch.utils.data.DataLoader(Samples(), num_workers=1):
    gpu.backward(gpu.TINY, 1)
    world.all_reduce()
    gpu.item()
world.destroy()
