"""fit.py SECONDS: Lightning on two ranks, with loaders, TensorBoard, rich and checkpoints."""
import datetime
import sys
import time

import lightning
import torch
from lightning.pytorch.callbacks import RichProgressBar
from lightning.pytorch.loggers import TensorBoardLogger


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4096

    def __getitem__(self, index):
        time.sleep(12 if index == 2000 else 0.002)  # a file server, with one file on tape
        return torch.randn(256), index % 10


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(),
                                          torch.nn.Linear(256, 10))

    def training_step(self, batch):
        return torch.nn.functional.cross_entropy(self.layers(batch[0]), batch[1])

    def validation_step(self, batch):
        self.log("loss", self.training_step(batch), sync_dist=True)

    def on_train_epoch_end(self):
        if self.trainer.is_global_zero:
            time.sleep(15)  # an upload, while the other rank waits in a collective

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


if __name__ == "__main__":
    trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=-1,
                                max_time=datetime.timedelta(seconds=float(sys.argv[1])),
                                limit_val_batches=4, logger=TensorBoardLogger("logs"),
                                callbacks=[RichProgressBar()])
    trainer.fit(Classifier(), torch.utils.data.DataLoader(Samples(), 64, num_workers=1),
                torch.utils.data.DataLoader(Samples(), 64))
