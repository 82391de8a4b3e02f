# Blocks in calls of many kinds, having written caller()'s account of them to a file for each thread.
use strict;
use warnings;
use Config;
use File::Find;

# For a call that is alone in its block, caller() gives the line of the `if`.
my $line_in_branch;

sub record {
    my ($name) = @_;
    open my $out, '>', 'part' or die;
    for (my $depth = 0; my (undef, $file, $line) = caller $depth; $depth++) {
        my $function = (caller $depth + 1)[3] // 'main';
        $line = $line_in_branch if $function eq 'main::branch';
        print $out "$function $file:$line\n";
    }
    close $out;
    rename 'part', $name;
}

sub park {
    my ($name) = @_;
    if ($name) {
        record($name), sleep;
    }
}

package Stage::Guard {
    sub DESTROY { main::park('want') }
}

sub compare {
    my $guard = bless {}, 'Stage::Guard';
    undef $guard;
    0;
}

sub branch {
    if (@_) {
        my_sort($line_in_branch = __LINE__);
    }
    1;
}

sub my_sort {
    my @sorted = sort { compare() } 1, 2;
}

sub visit {
    for my $round (1 .. 2) {
        (my $text = 'a') =~ s/a/eval "branch(1); 1"/e;
    }
}

if ($Config{useithreads} && eval { require threads }) {
    threads->create(sub { park('want-thread') })->detach;
    select undef, undef, undef, 0.01 until -e 'want-thread';
}
eval {
    find(sub { visit() }, '.');
    1;
} or die;
