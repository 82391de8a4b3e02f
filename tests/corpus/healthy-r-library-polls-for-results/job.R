library(registry)
wait_for_jobs(1:2)
