import time
import torch
from accelerate import Accelerator, debug_launcher

def evaluate(accelerator):
    return accelerator.gather(torch.ones(1)).sum()

def train():
    accelerator = Accelerator(cpu=True)
    model = accelerator.prepare(torch.nn.Linear(8, 1))
    for epoch in range(2):
        accelerator.backward(model(torch.randn(4, 8)).sum())
        evaluate(accelerator)
        if accelerator.is_main_process and epoch == 0:
            time.sleep(12)

debug_launcher(train, num_processes=2)
