evaluate <- function(task) {
  child <- parallel::mcparallel(task())
  while (is.null(result <- parallel::mccollect(child, wait = FALSE))) Sys.sleep(0.5)
  result[[1]]
}
