#!/bin/sh
# The shell waits for a stopped child, which a sibling continues after 12 s.
sleep 1 &
worker=$!
kill -STOP "$worker"
(sleep 12 && kill -CONT "$worker") &
wait "$worker"
