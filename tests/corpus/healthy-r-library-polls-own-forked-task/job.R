library(deferred)
survey <- function() {
  for (site in 1:55) {
    Sys.sleep(1)
    cat("site", site, "\n")
  }
  site
}
stopifnot(evaluate(survey) == 55)
