import time
import torch
from torch.utils.data import DataLoader, Dataset
from rich.console import Console
from rich.progress import track

class Points(Dataset):
    def __len__(self):
        return 64
    def __getitem__(self, i):
        if i == 37:
            time.sleep(15)
        return torch.randn(8)

batches = DataLoader(Points(), batch_size=4, num_workers=1)
for batch in track(batches, console=Console(force_terminal=True)):
    batch.pow(2).mean()
