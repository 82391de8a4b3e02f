#include "base/secret.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

#define BREAK "\x1f" /* between a command's arguments */
#define QUOTES "\"'"
#define BLANKS " \t"
#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALNUM UPPER LOWER DIGITS
#define ENDS_WORD BLANKS QUOTES BREAK "\r\n`"

#define NAME_MOST 64
#define COMMAND_MOST 500
#define COUNT_DIGITS 3 /* a number as short as this is a count or a switch */
#define TOKEN_LEAST 20
#define COPY_LEAST 4 /* a shorter secret would turn up by chance */
#define RANDOM_LEAST 24

/* Names are matched in lower case, with '_' before each of their words. */
#define SECRET_NAMES                                                                               \
    "*password|*passwd|*passphrase|*secret|*token|*apikey|*_pass|*_pwd|*_pw|*_auth|"               \
    "*_authorization|*_cookie|*_credential|*_credentials|*_authkey|*_api_key|*_access_key|"        \
    "*_secret_key|*_private_key|*_license_key|*_licence_key|*_auth_key|*_account_key|"             \
    "*_encryption_key|*_master_key|*_signing_key|*_client_key|*_app_key|*_subscription_key|"       \
    "*_storepass|*_keypass"
#define SECRET_LISTS "*passwords|*secrets|*_creds|*_cookies|*_api_keys"
#define SECRET_VARIABLES "_?*_key|*pass|*password*|*passwd*|*_secret_*" /* in capitals */
#define HARMLESS_NAMES                                                                             \
    "_no_*|_ask_*|*_per_token|*_pad_token|*_eos_token|*_bos_token|*_unk_token|*_sep_token|"        \
    "*_cls_token|*_mask_token|*_first_pass|*_second_pass|*bypass|*askpass|*_file|*_dir"

/* The second argument of these functions, or the second of this pair, is a password. */
#define LOGIN_NAMES "*_login|*_auth|*_authenticate|*_credential|*_credentials"

/* Commands that read a password from their standard input. */
#define PASSWORD_READERS                                                                           \
    "*[ki]init*|*sudo -S*|*passwd*|*-pass*stdin*|*--passphrase-fd*|*-with-token*"

/* What a service starts its tokens with. */
#define TOKEN_SHAPES                                                                               \
    "gh[pousr]_*|github_pat_*|glpat-*|hf_*|sk-*|[sr]k_live_*|[sr]k_test_*|xox?-*|AKIA*|ASIA*|"     \
    "AIza*|eyJ*|pypi-*|npm_*|dckr_pat_*|hvs.*"

/* Programs that take a password under a name that does not say so. */
static const struct password_option {
    const char *programs;
    const char *option; /* empty: any argument */
    bool is_joined;     /* without a value in the same word, it asks for one */
    char after;         /* what parts a user's name from the password, or 0 */
} password_options[] = {
    { "mysql*|mariadb*|7z|7za|rar|unrar", "-p", .is_joined = true },
    { "sshpass|mongo*|login|twine", .option = "-p" },
    { "sqlcmd|bcp|isql|tsql|zip|unzip|ipmitool|mosquitto_*", .option = "-P" },
    { "redis-cli", .option = "-a" },
    { "ldap*", .option = "-w" },
    { "openssl", .option = "-k" },
    { "iinit", .option = "" },
    { "wandb", .option = "login" },
    { "curl", "-u", .after = ':' },
    { "curl", "--user", .after = ':' },
    { "lftp", "-u", .after = ',' },
    { "smbclient", "-U", .after = '%' },
    { "sqlplus|sqlldr|expdp|impdp", "", .after = '/' },
};

struct scan {
    const char *text;
    bool *hidden; /* by byte */
    bool is_command;

    char quote;       /* that the place reached is inside of, or 0 */
    unsigned calls;   /* how many calls' brackets it is inside of */
    bool is_whole;    /* it is in an argument that is one value, and no script */
    unsigned options; /* bits, by row of password_options: its program has been named */
};

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

/* A variable, a placeholder or a path only says where the secret is. */
static bool is_reference(const char *value, size_t length)
{
    AUTO_FREE char *copy = alloc_format("%.*s", (int)length, value);

    return text_matches(copy, "$[{(A-Z_]*|`*|{*}|<*>|%s|/*/*|~/*|./*|../*") ||
           (*copy == '$' && strspn(copy + 1, LOWER "_") + 1 == length) ||
           text_matches(copy, "$[1-9]|[Nn]one|[Tt]rue|[Ff]alse|null|NULL|nil|yes|no") ||
           (length <= COUNT_DIGITS && strspn(copy, DIGITS) == length);
}

static void hide(const struct scan *scan, const char *value, size_t length)
{
    /* No shell will expand these. */
    bool is_literal =
        *value == '$' && (scan->is_whole || (value > scan->text && value[-1] == '\''));

    if (is_literal || !is_reference(value, length))
        memset(scan->hidden + (value - scan->text), true, length);
}

/* Returns where the string that opens at `at` closes. */
static const char *find_closing(const char *at)
{
    const char *end = at + 1;

    while (*end && *end != *at && *end != *BREAK)
        end += *end == '\\' && end[1] ? 2 : 1;
    return end;
}

/* The opening quote of a string that starts here, as in "a", b'a' and \"a\"; or NULL. */
static const char *find_string(const char *at)
{
    at += is_one_of(*at, "bfru@\\");
    return is_one_of(*at, QUOTES) ? at : NULL;
}

/* The value that starts at `*at`, without any quotes. */
static size_t measure_value(const struct scan *scan, const char **at, const char *ends)
{
    const char *string = find_string(*at);

    if (scan->is_whole && (*at)[-1] == *BREAK)
        return strcspn(*at, BREAK);
    if (!string || (*string == scan->quote && string[-1] != '\\'))
        return strcspn(*at, ends);
    *at = string + 1;
    if (string[-1] == '\\')
        return strcspn(*at, "\\" BREAK);
    return (size_t)(find_closing(string) - *at);
}

static void hide_value(const struct scan *scan, const char *at, const char *ends)
{
    size_t length = measure_value(scan, &at, ends);

    hide(scan, at, length);
}

/* "dbPassword", "--db-password" and "DB_PASSWORD" all give "_db_password". */
static void spell_name(char name[2 * NAME_MOST + 2], const char *word, size_t length)
{
    size_t first = length > NAME_MOST ? length - NAME_MOST : strspn(word, "-");

    *name++ = '_';
    for (size_t i = first; i < length; i++) {
        if (i > first && isupper((unsigned char)word[i]) && islower((unsigned char)word[i - 1]))
            *name++ = '_';
        *name++ = (char)(isalnum((unsigned char)word[i]) ? tolower((unsigned char)word[i]) : '_');
    }
    *name = '\0';
}

/* The word that follows an option: in a shell, among arguments, or in a list of strings. */
static const char *find_next_word(const char *end)
{
    if (is_one_of(*end, QUOTES) && end[1] == ',')
        return end + 2 + strspn(end + 2, BLANKS);
    if (*end == *BREAK)
        return end + 1;
    return is_one_of(*end, BLANKS) ? end + strspn(end, BLANKS) : NULL;
}

/* After a closing quote, the next string is a value whatever its quotes are. */
static void hide_string(const struct scan *scan, const char *at)
{
    const char *string = find_string(at + strspn(at, BLANKS));

    if (string)
        hide(scan, string + 1, (size_t)(find_closing(string) - string - 1));
}

static bool is_in_query(const struct scan *scan, const char *word)
{
    return word > scan->text && is_one_of(word[-1], "?&");
}

static bool follows(const struct scan *scan, const char *word, const char *words)
{
    size_t length = strlen(words);

    return (size_t)(word - scan->text) >= length && text_starts_with(word - length, words);
}

static void hide_assigned(const struct scan *outer, const char *word, const char *end)
{
    static const char *const schemes[] = { "Bearer ", "Basic ", "Token ", "token " };
    struct scan scan = *outer;
    const char *sign = end + strspn(end, QUOTES "\\]}") + (text_starts_with(end, "[]") ? 2 : 0);

    if (memchr(end, scan.quote, (size_t)(sign - end)))
        scan.quote = 0;
    sign += strspn(sign, BLANKS);

    size_t signs = text_starts_with(sign, "<-") || text_starts_with(sign, "=>") ||
                           text_starts_with(sign, ":=") || text_starts_with(sign, "==")
                       ? 2
                       : is_one_of(*sign, "=:");
    const char *value = sign + signs + strspn(sign + signs, BLANKS);
    bool is_tight = value == end + 1;

    if (signs == 0 || *value == ':' || (*sign == '=' && sign == end && signs == 1 && !is_tight))
        return;
    if (scan.is_whole && is_tight && (word == scan.text || word[-1] == *BREAK)) {
        hide(&scan, value, strcspn(value, BREAK));
        return;
    }

    /* In a program, as against a shell's command, only a string can be the secret itself. */
    bool is_code = !scan.quote && !scan.is_command && (scan.calls > 0 || !is_tight);
    size_t name = strspn(value, ALNUM "_.");
    if (*sign == ':' && text_starts_with(value + name, " = ")) /* that was its type */
        hide_string(&scan, value + name + strlen(" = "));
    if (!find_string(value) && (is_code || (name > 0 && is_one_of(value[name], "(["))))
        return;
    ARRAY_EACH (scheme, schemes) {
        if (text_starts_with(value, *scheme))
            value += strlen(*scheme);
    }
    hide_value(&scan, value, is_in_query(&scan, word) ? ENDS_WORD "&" : ENDS_WORD ";");
}

static bool names_secret(const struct scan *scan, const char *word, size_t length, const char *name)
{
    bool is_variable = strspn(word, UPPER "_" DIGITS) == length;

    return (text_matches(name, SECRET_NAMES) ||
            (is_variable && text_matches(name, SECRET_VARIABLES)) ||
            (is_in_query(scan, word) && text_matches(name, "_key|_sig|*_signature"))) &&
           !text_matches(name, HARMLESS_NAMES);
}

static void hide_by_name(const struct scan *scan, const char *word, size_t length)
{
    const char *end = word + length, *next = find_next_word(end);
    char name[2 * NAME_MOST + 2];

    spell_name(name, word, length);
    if ((*end == '(' || text_starts_with(end, "=(")) && text_matches(name, LOGIN_NAMES)) {
        const char *comma = end + strcspn(end, ",)");

        if (*comma == ',')
            hide_string(scan, comma + 1);
        if (text_starts_with(end, "(key="))
            hide_string(scan, end + strlen("(key="));
    }
    if (text_matches(name, "_bearer") && next && strspn(next, ALNUM "._-") >= TOKEN_LEAST / 2)
        hide_value(scan, next, ENDS_WORD);

    if (!names_secret(scan, word, length, name))
        return;

    if (*end == '(' && text_matches(name, "*_set_*|*_with_*"))
        hide_string(scan, end + 1);
    else if (next && is_one_of(*end, QUOTES))
        hide_string(scan, next);
    else if (next && *word == '-' && !is_one_of(*next, "-<>|&;"))
        hide_value(scan, next, ENDS_WORD ";");
    else if (next && (follows(scan, word, "setenv ") || follows(scan, word, "set ")))
        hide_value(scan, next + strspn(next, "=" BLANKS), ENDS_WORD ";");
    else
        hide_assigned(scan, word, end);
}

static void hide_option(const struct scan *outer, const struct password_option *row,
                        const char *value)
{
    struct scan scan = *outer;

    if (*row->option && is_one_of(*value, ENDS_WORD) && !(row->is_joined && find_string(value))) {
        if (is_one_of(*value, QUOTES))
            scan.quote = 0;
        value = row->is_joined ? NULL : find_next_word(value);
    } else if (text_starts_with(row->option, "--") && *value != '=') {
        return;
    }
    if (!value)
        return;

    size_t length = measure_value(&scan, &value, row->after == '/' ? ENDS_WORD "@" : ENDS_WORD);
    const char *start = row->after ? memchr(value, row->after, length) : value - 1;
    if (start)
        hide(&scan, start + 1, length - (size_t)(start + 1 - value));
}

/* Where the row's option ends, if the word has it. It may come last of several, as in curl -su. */
static const char *skip_option(const struct password_option *row, const char *word, size_t length)
{
    if (text_starts_with(word, row->option))
        return word + strlen(row->option);
    return row->after && *word == '-' && word[length - 1] == row->option[1] ? word + length : NULL;
}

static bool reads_password(const char *command, size_t length)
{
    AUTO_FREE char *copy = alloc_format("%.*s", (int)MIN(length, COMMAND_MOST), command);

    return text_matches(copy, PASSWORD_READERS);
}

/* As in echo hunter2 | kinit. */
static void hide_piped(const struct scan *scan, const char *at)
{
    const char *pipe = memchr(at, '|', strnlen(at, COMMAND_MOST));

    if (!pipe || !reads_password(pipe + 1, strcspn(pipe + 1, "|;&" BREAK)))
        return;
    while ((at += strspn(at, BLANKS)) < pipe) {
        size_t length = measure_value(scan, &at, ENDS_WORD "|");

        if (*at != '-' && *at != '%')
            hide(scan, at, length);
        at += length + (at[length] != '\0');
    }
}

static void hide_by_program(struct scan *scan, const char *word, size_t length)
{
    AUTO_FREE char *copy = alloc_format("%.*s", (int)length, word);
    bool starts_word = word > scan->text && is_one_of(word[-1], ENDS_WORD);

    if (text_matches(copy, "echo|printf"))
        hide_piped(scan, word + length);
    ARRAY_EACH (row, password_options) {
        unsigned bit = 1U << (row - password_options);
        const char *value = skip_option(row, word, length);

        if (scan->options & bit && starts_word && value) {
            hide_option(scan, row, value);

            /* The same option after it may be that of another command, as in sshpass ssh -p. */
            if (*row->option || *word != '-')
                scan->options &= ~bit;
        } else if (is_one_of(word[length], ENDS_WORD) && text_matches(copy, row->programs)) {
            scan->options |= bit;
        }
    }
}

/* Names that people make up consist of words. Hashes and ids have only one case, and stay. */
static bool is_random(const char *run, size_t length)
{
    size_t lower = 0, upper = 0, in_words = 0, streak = 0;

    for (size_t i = 0; i < length; i++) {
        streak = islower((unsigned char)run[i]) ? streak + 1 : 0;
        lower += streak > 0;
        upper += isupper((unsigned char)run[i]) != 0;
        in_words += streak == 3 ? 4 : streak > 3; /* with the capital that may start it */
    }
    return length >= RANDOM_LEAST && lower + upper < length && 5 * lower >= length &&
           5 * upper >= length && 3 * in_words < length;
}

static void hide_by_shape(const struct scan *scan, const char *word, size_t length)
{
    AUTO_FREE char *copy = alloc_format("%.*s", (int)length, word);
    bool has_shape = text_matches(copy, TOKEN_SHAPES) && text_matches(copy, "*[A-Z0-9]*");

    for (size_t at = 0, run; at < length; at += run + 1) {
        run = strspn(word + at, ALNUM);
        if (has_shape && length >= TOKEN_LEAST && run >= TOKEN_LEAST - 4)
            hide(scan, word, length);
        else if (is_random(word + at, run))
            hide(scan, word + at, run);
    }
}

/* scheme://user:password@host, or scheme://token@host */
static void hide_in_url(const struct scan *scan, const char *authority)
{
    const char *after_name = authority + strspn(authority, ALNUM "_.-");
    size_t port = *after_name == ':' ? strspn(after_name + 1, DIGITS) : 0;

    /* What is no port is a password, in which people leave a slash unescaped. */
    bool has_password = *after_name == ':' && !strchr(ENDS_WORD "/?#${", after_name[1 + port]);
    const char *end = memrchr(authority, '@', strcspn(authority, ENDS_WORD "/"))
                          ?: has_password ? memrchr(authority, '@', strcspn(authority, ENDS_WORD))
                                          : NULL;
    const char *colon = end ? memchr(authority, ':', (size_t)(end - authority)) : NULL;

    if (colon)
        hide(scan, colon + 1, (size_t)(end - colon - 1));
    else if (end && end - authority >= RANDOM_LEAST)
        hide(scan, authority, (size_t)(end - authority));
}

static void pass_mark(struct scan *scan, const char *at)
{
    size_t before = (size_t)(at - scan->text);

    if (*at == *BREAK) {
        /* As in sh -c, bash -lc and perl -e. */
        bool is_script = before >= 2 && is_one_of(at[-1], "ce") &&
                         (at[-2] == '-' || (before >= 3 && at[-3] == '-'));

        *scan = (struct scan){ scan->text, scan->hidden, scan->is_command, .is_whole = !is_script,
                               .options = scan->options };
    } else if (is_one_of(*at, QUOTES) && (before == 0 || at[-1] != '\\')) {
        scan->quote = (char)(!scan->quote ? *at : scan->quote == *at ? 0 : scan->quote);
    } else if (text_starts_with(at, "://")) {
        hide_in_url(scan, at + strlen("://"));
    } else if (text_starts_with(at, "<<<") && reads_password(scan->text, before)) {
        hide_value(scan, at + strspn(at, "<" BLANKS), ENDS_WORD ";");
    } else if (is_one_of(*at, "|;") && !scan->quote) {
        scan->options = 0;
    } else if (*at == '(' && before > 0 && isalnum((unsigned char)at[-1])) {
        scan->calls++;
    } else if (*at == ')' && scan->calls > 0) {
        scan->calls--;
    }
}

/* Which bytes of the text are secret. The caller owns the result. */
static bool *find_secrets(const char *text, bool is_command)
{
    struct scan scan = { text, alloc_zeroed(strlen(text) + 1, sizeof(bool)), is_command,
                         .is_whole = is_command };

    for (const char *at = text; *at;) {
        size_t length = strspn(at, ALNUM "_.-");

        if (length == 0) {
            pass_mark(&scan, at++);
            continue;
        }
        if (!scan.hidden[at - text]) {
            hide_by_name(&scan, at, length);
            hide_by_program(&scan, at, length);
            hide_by_shape(&scan, at, length);
        }
        at += length;
    }
    return scan.hidden;
}

static char *apply(const char *text, const bool *hidden)
{
    struct text masked;
    FILE *out = text_begin(&masked);

    for (size_t i = 0; text[i]; i++) {
        if (!hidden[i])
            fputc(text[i], out);
        else if (i == 0 || !hidden[i - 1])
            fputs(SECRET_MASK, out);
    }
    return text_end(&masked);
}

char *secret_mask(const char *line)
{
    AUTO_FREE bool *hidden = line ? find_secrets(line, false) : NULL;

    return line ? apply(line, hidden) : NULL;
}

bool secret_is_name(const char *word)
{
    const struct scan scan = { .text = word };
    size_t length = strlen(word);
    char name[2 * NAME_MOST + 2];

    spell_name(name, word, length);
    return names_secret(&scan, word, length, name) || text_matches(name, SECRET_LISTS);
}

static char *join_arguments(const string_vec *arguments)
{
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (argument, arguments)
        fprintf(out, "%s" BREAK, *argument ?: "");
    return text_end(&text);
}

void secret_mask_arguments(string_vec *arguments)
{
    AUTO_FREE char *joined = join_arguments(arguments);
    AUTO_FREE bool *hidden = find_secrets(joined, true);
    size_t at = 0;

    VEC_EACH (argument, arguments) {
        size_t length = strlen(*argument ?: "");

        alloc_replace(argument, apply(*argument ?: "", hidden + at));
        at += length + 1;
    }
}

void secret_mask_copies(string_vec *lines, const string_vec *arguments)
{
    AUTO_FREE char *joined = join_arguments(arguments);
    AUTO_FREE bool *hidden = find_secrets(joined, true);

    for (size_t at = 0, length; joined[at]; at += length ?: 1) {
        for (length = 0; hidden[at + length] && joined[at + length] != *BREAK;)
            length++;
        if (length < COPY_LEAST)
            continue;
        VEC_EACH (line, lines) {
            char *end = *line + strlen(*line);
            AUTO_FREE bool *is_copy = alloc_zeroed((size_t)(end - *line) + 1, sizeof(bool));

            for (char *copy = *line;
                 (copy = memmem(copy, (size_t)(end - copy), joined + at, length)); copy += length)
                memset(is_copy + (copy - *line), true, length);
            alloc_replace(line, apply(*line, is_copy));
        }
    }
}
