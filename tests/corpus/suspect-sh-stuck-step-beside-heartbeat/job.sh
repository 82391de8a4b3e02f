#!/bin/sh
while sleep 1; do echo alive; done &
python3 step.py
kill $!
