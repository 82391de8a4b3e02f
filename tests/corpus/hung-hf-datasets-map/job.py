import os, threading
os.environ["HF_HUB_OFFLINE"] = os.environ["HF_DATASETS_OFFLINE"] = "1"
from datasets import Dataset

def tokenize(row):
    if row["id"] == 150:
        threading.Event().wait()
    return {"n": len(row["text"])}

data = Dataset.from_dict({"id": list(range(200)), "text": ["x"] * 200})
print(len(data.map(tokenize, num_proc=2)))
