module job

go 1.19

require example.com/stats v1.0.0

replace example.com/stats => ./pkg/mod/example.com/stats@v1.0.0
