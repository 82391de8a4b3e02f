import filelock

def update_index():
    with filelock.SoftFileLock("index.lock"):
        print("indexed")

update_index()
