import pathlib
from torch.utils.file_baton import FileBaton

baton = FileBaton("cache/lock")
pathlib.Path("waiting").touch()
if not baton.try_acquire():
    baton.wait()
