# shellcheck shell=bash
python3 -c 'import threading; threading.Event().wait()' &
trap 'kill $!; exit 0' USR1
wait
