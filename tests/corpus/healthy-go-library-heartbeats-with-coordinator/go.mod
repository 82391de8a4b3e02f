module job

go 1.19

require example.com/lease v1.0.0

replace example.com/lease => ./pkg/mod/example.com/lease@v1.0.0
