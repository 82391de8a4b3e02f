use strict;
use warnings;
use Spool;

<STDIN>;
my $news = Spool::when_empty('spool');
print scalar <$news>;
