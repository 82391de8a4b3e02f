library(parallel)
fit <- function(i) {
  system("flock db.lock flock db.lock true")
  i
}
cl <- makeCluster(2)
print(clusterApplyLB(cl, 1:2, fit))
stopCluster(cl)
