wait_for_jobs <- function(ids) {
  pause <- 1
  while (!all(file.exists(paste0(ids, ".rds")))) {
    for (second in seq_len(pause)) {
      cat(".")
      Sys.sleep(1)
    }
    pause <- min(2 * pause, 25)
  }
}
