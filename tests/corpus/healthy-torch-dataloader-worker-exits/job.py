import os
from torch.utils.data import DataLoader, get_worker_info

class Items:
    def __len__(self):
        return 1

    def __getitem__(self, index):
        if get_worker_info():
            os._exit(0)
        return index

for workers in (1, 1, 0):
    try:
        print(list(DataLoader(Items(), num_workers=workers)))
    except RuntimeError as error:
        print(error)
