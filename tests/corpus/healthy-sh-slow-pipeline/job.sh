# shellcheck shell=sh
# A slow middle stage: the first stage sits on a full pipe, the last on an empty one.
head -c 393216 /dev/zero |
    perl -e 'while (sysread STDIN, $block, 4096) { $n++; select undef, undef, undef, 0.125 } print "$n\n"' |
    wc -l
