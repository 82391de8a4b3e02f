# shellcheck shell=bash
timeout 9 python3 soak.py
[ $? = 124 ] && echo "the workers survived the soak"
