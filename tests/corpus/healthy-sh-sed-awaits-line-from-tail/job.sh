#!/bin/sh
touch server.log
tail -f server.log | sed /ready/q
