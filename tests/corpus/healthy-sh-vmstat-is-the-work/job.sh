#!/bin/sh
vmstat -n 1 56 | awk 'NR > 2 { idle += $15 } END { print idle / (NR - 2) }'
