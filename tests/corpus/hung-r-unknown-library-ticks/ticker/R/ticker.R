start_ticker <- function() invisible(.C("start_ticker", PACKAGE = "ticker"))
