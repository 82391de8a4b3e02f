module job

go 1.19

require example.com/redial v1.0.0

replace example.com/redial => ./pkg/mod/example.com/redial@v1.0.0
