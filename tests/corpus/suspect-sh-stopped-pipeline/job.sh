# shellcheck shell=sh
# The middle stage gets SIGSTOP and nobody continues it; its neighbours block on their pipes.
seq 1000000 | sh -c 'kill -STOP $$; cat' | wc -l
