module job

go 1.19

require example.com/quorum v1.0.0

replace example.com/quorum => ./pkg/mod/example.com/quorum@v1.0.0
