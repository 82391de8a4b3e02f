package Spinner;
use strict;
use warnings;
use threads;

sub start {
    threads->create(sub { syswrite STDOUT, '.' while sleep 1 })->detach;
}

1;
