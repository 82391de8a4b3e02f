import lightning as L, torch
from torch.utils.data import DataLoader

class Net(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 1)
    def training_step(self, batch, i):
        return self.layer(batch).pow(2).mean()
    def on_train_epoch_end(self):
        if self.trainer.is_global_zero:
            self.all_gather(torch.ones(1))
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

if __name__ == "__main__":
    trainer = L.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=3, logger=False, enable_checkpointing=False)
    trainer.fit(Net(), DataLoader(torch.randn(64, 8), batch_size=4))
