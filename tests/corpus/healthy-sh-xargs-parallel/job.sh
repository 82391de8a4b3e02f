#!/bin/sh
# xargs -P waits for a free slot while its children sleep.
echo 6 6 6 6 | xargs -n1 -P2 sleep
