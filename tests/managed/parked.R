# Waits several calls deep, after writing R's own account of those calls to `want`.
inner <- function() {
    calls <- head(rev(sys.calls()), 5)
    lines <- vapply(calls, function(call) c(attr(call, "srcref"), 0L)[1], 0L)
    writeLines(as.character(lines), "want.tmp")
    file.rename("want.tmp", "want")
    Sys.sleep(1000)
}
compiled <- compiler::cmpfun(function(n) {
    if (n > 0)
        n <- compiled(n - 1)
    else
        n <- inner()
    n
})
plain <- function() {
    n <- 2
    compiled(n)
}
fit <- function(i) {
    plain()
}
guarded <- function() {
    tryCatch({
        n <- 1
        base::lapply(n, fit)
    }, error = stop)
}
guarded()
