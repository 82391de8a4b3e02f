use strict;
use warnings;
use IPC::Open3;
use Symbol 'gensym';

my $pid = open3(my $in, my $out, my $err = gensym, 'sh', '-c', 'sleep 12; wc -l');
print {$in} map { "refs/tags/build-$_\n" } 1 .. 50_000;
close $in;
print <$out>;
waitpid $pid, 0;
