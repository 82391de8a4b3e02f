import os
os.environ.update(WANDB_BASE_URL="http://127.0.0.1:8474", WANDB_API_KEY="0" * 40, WANDB_ERROR_REPORTING="false", WANDB_SILENT="true")
os.environ.update(WANDB_CONFIG_DIR=".", WANDB_CACHE_DIR=".", WANDB_DATA_DIR=".", no_proxy="127.0.0.1")
import wandb

def train(run):
    run.log({"loss": 1.0})

with wandb.init(project="p") as run:
    train(run)
