module job

go 1.19

require example.com/limiter v1.0.0

replace example.com/limiter => ./pkg/mod/example.com/limiter@v1.0.0
