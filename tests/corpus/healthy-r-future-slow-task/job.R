library(future)
plan(multisession, workers = 2)
write_result <- function(i) {
  if (i == 2) system("flock results.lock sleep 12")
  i
}
print(unlist(value(lapply(1:2, function(i) future(write_result(i))))))
