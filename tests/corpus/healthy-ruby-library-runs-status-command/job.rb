require "batch"

Batch.watch("test -e 4100.done").pop
