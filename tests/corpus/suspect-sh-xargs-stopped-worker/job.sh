#!/bin/sh
# One worker of xargs -P is stopped, and nothing continues it.
seq 4 | xargs -n1 -P2 sh -c "[ \$1 != 2 ] || kill -STOP \$\$" worker
