library(ticker)
collect <- function() readBin(fifo("", "w+b", blocking = TRUE), "integer")
start_ticker()
collect()
