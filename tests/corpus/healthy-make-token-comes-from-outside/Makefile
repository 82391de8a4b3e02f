first second:
	python3 job.py $@
