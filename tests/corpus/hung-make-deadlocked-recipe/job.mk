# One recipe of make -j takes a lock twice; the others finish.
all: a b index

a b:
	sleep 1

index:
	flock index.lock flock index.lock touch $@
