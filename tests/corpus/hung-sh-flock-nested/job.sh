#!/bin/sh
# flock holds a lock and waits for a child that wants the same lock.
flock results.lock flock results.lock echo saved
