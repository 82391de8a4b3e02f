#!/bin/sh
# A pipeline reads standard input, which a process outside the job writes after 12 s.
sort | grep -q last
