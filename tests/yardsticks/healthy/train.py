"""train.py SECONDS: a training loop with a DataLoader, a progress bar and checkpoints."""
import sys
import time

import torch
from tqdm import tqdm


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4096

    def __getitem__(self, index):
        time.sleep(0.005)  # a file server
        return torch.randn(256), index % 10


model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
end = time.time() + float(sys.argv[1])
while time.time() < end:
    for inputs, labels in tqdm(torch.utils.data.DataLoader(Samples(), 64, num_workers=2)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
    torch.save(model.state_dict(), "model.pt")
