#include "act/ledgers.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "os/rotated.h"

static bool read_file(struct waste *waste, const char *path, bool may_be_absent, bool is_quiet)
{
    AUTO_FREE char *failure = NULL;
    AUTO_FCLOSE FILE *file = rotated_open(path, &failure);

    if (file) {
        waste_read(waste, file, is_quiet ? NULL : strcmp(path, "-") == 0 ? "standard input" : path);
        return !ferror(file);
    }
    if (errno == ENOENT && may_be_absent)
        return true;
    if (!is_quiet)
        diag_say("%s: cannot open: %s", path, failure);
    waste->faults++;
    return false;
}

bool ledgers_read(struct waste *waste, const char *path, enum ledger_source source)
{
    AUTO(string_vec_clear)
    string_vec older = strcmp(path, "-") == 0 ? (string_vec){ 0 } : rotated_list(path);
    bool is_quiet = source == LEDGER_QUIETLY;
    bool is_whole = read_file(waste, path, source != LEDGER_NAMED || older.count > 0, is_quiet);

    /* If one has gone, it is being rotated just now, and a total would be too low. */
    VEC_EACH (file, &older)
        is_whole &= read_file(waste, *file, false, is_quiet);
    return is_whole;
}
