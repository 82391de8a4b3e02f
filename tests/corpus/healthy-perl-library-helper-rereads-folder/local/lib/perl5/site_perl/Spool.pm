package Spool;
use strict;
use warnings;

sub when_empty {
    opendir my $folder, shift or die $!;
    my $pid = open(my $news, '-|') // die $!;
    return $news if $pid;
    while (grep { !/^\./ } readdir $folder) {
        sleep 1;
        rewinddir $folder;
    }
    print "empty\n";
    exit;
}

1;
