import threading, time, torch, gpu

guard = threading.Lock()

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 1000000

    def __getitem__(self, index):
        with guard:
            pass
        return torch.randn(16)

def train():
    gpu.synchronize()
    end = time.time() + 12
    for batch in torch.utils.data.DataLoader(Samples(), 64, num_workers=2):
        gpu.backward(gpu.TRAINING, 120)
        gpu.item()
        if time.time() > end:
            break

train()
