# make -j has more targets than slots, and its recipes sleep.
all: a b c d e f

a b c d e f:
	sleep 6
