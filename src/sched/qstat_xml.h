/*
 * Only qstat's XML keeps a job's own text apart from the rest. There every '<' of that text is
 * escaped, so a search finds only true elements. `xml` may be NULL, and the caller owns each
 * result.
 */
#pragma once

/*
 * A user's running jobs. qstat adds the switches of the sge_qstat files that it is not given: -q
 * and -l would hide rows, and -f groups them by queue. Its -pe takes no wildcard, and cannot be
 * undone.
 */
#define QSTAT_ROWS(grouping, user)                                                                 \
    CONTROL_ARGV("qstat", "-xml", "-s", "r", "-g", grouping, "-u", user, "-q", "*", "-l", "h=*")

/* The content of the next element of this name, or NULL. It moves `xml` past that. */
char *qstat_xml_next(const char **xml, const char *name);

/* That of the first, without its escapes; or NULL. */
char *qstat_xml_text(const char *xml, const char *name);
