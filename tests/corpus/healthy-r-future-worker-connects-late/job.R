library(future)
start_workers <- function() {
  parallelly::makeClusterPSOCK(1, rscript_startup = quote(Sys.sleep(10)), master = "127.0.0.1",
                               setup_strategy = "sequential", connectTimeout = 30 * 86400)
}
plan(cluster, workers = start_workers())
print(value(future(1 + 1)))
