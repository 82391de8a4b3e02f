import time
import torch
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

class Points(Dataset):
    def __len__(self):
        return 64
    def __getitem__(self, i):
        if i == 37:
            time.sleep(15)
        return torch.randn(8)

batches = DataLoader(Points(), batch_size=4, num_workers=1)
writer = SummaryWriter("runs")
for step, batch in enumerate(batches):
    writer.add_scalar("loss", batch.pow(2).mean().item(), step)
