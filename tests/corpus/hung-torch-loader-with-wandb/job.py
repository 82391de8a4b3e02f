import os, queue
os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", WANDB_SILENT="true")
import torch
from torch.utils.data import DataLoader, Dataset
import wandb

class Points(Dataset):
    def __len__(self):
        return 64
    def __getitem__(self, i):
        if i == 37:
            queue.Queue().get()
        return torch.randn(8)

batches = DataLoader(Points(), batch_size=4, num_workers=1)
run = wandb.init()
for batch in batches:
    run.log({"loss": batch.pow(2).mean().item()})
