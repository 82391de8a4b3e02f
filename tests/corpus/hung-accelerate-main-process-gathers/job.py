import torch
from accelerate import Accelerator, debug_launcher

def evaluate(accelerator):
    return accelerator.gather(torch.ones(1)).sum()

def train():
    accelerator = Accelerator(cpu=True)
    model = accelerator.prepare(torch.nn.Linear(8, 1))
    for epoch in range(2):
        accelerator.backward(model(torch.randn(4, 8)).sum())
        if accelerator.is_main_process:
            evaluate(accelerator)

debug_launcher(train, num_processes=2)
