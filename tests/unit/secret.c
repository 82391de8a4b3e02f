#include "base/secret.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "unit.h"

/* In these tables, what is between « and » must be masked, and all else must stay. */
static const char *const lines[] = {
    "PGPASSWORD=«hunter2» psql -h db -c 'select 1'",
    "export DB_PASS='«correct horse»'; flock lock ./load",
    "flock lock ./load --password «hunter2» --verbose",
    "flock lock ./load --db-password=«hunter2» input.csv",
    "out=$(API_TOKEN=«abcdef» ./fetch)",
    "OPENAI_KEY=«abcdef» python ask.py",
    "mysql -u root -p«hunter2» -P 3306 lab <dump.sql",
    "mysqldump -p'«hunter 2»' lab | tar -pcf out.tar",
    "sshpass -p «hunter2» ssh -p 2222 alice@host",
    "docker login -u alice -p «hunter2» registry",
    "curl -u alice:«hunter2» https://example.org/a",
    "curl --user 'alice:«hunter 2»' --user-agent a:b",
    "curl -H 'Authorization: Bearer «abc.def»' -H \"X-Api-Key: «abcdef»\" $url",
    "curl -d \"{\\\"password\\\": \\\"«hunter2»\\\"}\" $url",
    "wget 'https://example.org/a?id=7&token=«abcdef»&page=2'",
    "wget 'https://example.org/a?sv=2020&sig=«ab%2Fcd»'",
    "git clone https://alice:«p@ss»@example.org/lab.git",
    "load --db postgres://alice:«Ab3/c+d»@db/lab",
    "sqlplus -s scott/«tiger»@orcl @load.sql",
    "smbclient //host/share -U alice%«hunter2»",
    "openssl enc -d -pass «pass:hunter2» -in a",
    "java -Djavax.net.ssl.keyStorePassword=«changeit» Main",
    "db = connect(host=\"db\", user='alice', password=\"«hunter2»\")",
    "db = connect(\"host=db password=«hunter2» user=alice\")",
    "db = create_engine('postgresql://alice:«hunter2»@db:5432/lab').connect()",
    "reply = post(url, json={\"user\": \"alice\", \"password\": \"«hunter2»\"})",
    "reply = get(url, auth=(\"alice\", \"«hunter2»\"))",
    "ftp.login('alice', '«hunter2»')",
    "os.environ['AWS_SECRET_ACCESS_KEY'] = '«wJalr/K7MDENG»'",
    "run([\"load\", \"--token\", \"«abcdef»\", \"--fast\"])",
    "run(['mysql', '-p«hunter2»', 'lab'])",
    "manager = Manager(address, authkey=b'«abracadabra»')",
    "password = \"«hunter2»\"; lock.acquire()",
    "lock.acquire()  # password=«hunter2»",
    "source.setPassword(\"«hunter2»\");",
    "new SqlConnection(\"Server=db;Pwd=«hunter2»;Database=lab\").Open();",
    "my $db = connect(password => '«hunter2»');",
    "apiKey := \"«abcdef»\"",
    "token <- \"«abcdef»\"",
    "login(\"«hf_abcdefghijklmnopqrstuvwxyzABCDEFGH»\")",
    "upload «AKIAIOSFODNN7EXAMPLE» results",
    "call «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln»",
    "post https://example.org/hooks/T01/«x7Kq2LmZ9pRt4VwB8nYc3HdF»",
    "echo «hunter2» | kinit alice@EXAMPLE.ORG",
    "printf '%s\\n' \"«hunter 2»\" | docker login -u alice --password-stdin",
    "echo -n '«hunter2»'|sudo -S make install",
    "kinit alice <<< «hunter2»",
    "setenv PGPASSWORD «hunter2»; psql",
    "set password = «hunter2»",
    "aws configure set aws_secret_access_key «abcdef»",
    "SSHPASS=«hunter2» DB_PASSWORD_PROD=«hunter2» PASSWORD2='«$ecret»' ./load",
    "curl -sSLu alice:«hunter2» https://example.org/a",
    "keytool -list -storepass «changeit»",
    "iinit «hunter2»",
    "wandb login «3f786850e387550fdab836ed7e6dc881de23001b»",
    "wandb.login(key='«3f786850e387550fdab836ed7e6dc881de23001b»')",
    "git clone https://«3f786850e387550fdab836ed7e6dc881de23001b»@example.org/lab.git",
    "password: str = \"«hunter2»\"",
    "char password[] = \"«hunter2»\";",

    "",
    "echo \"$PASSWORD\" | kinit; echo done | tee log",
    "BYPASS=cache PASSWORD_FILE=lab.txt sort <<< words; setenv MODE fast",
    "git clone ssh://git@example.org/lab.git",
    "threading.Event().wait()",
    "token = queue.get()",
    "db = connect(user=user, password=password)",
    "db = connect(password=args.password, token=os.environ[\"TOKEN\"])",
    "password = getpass(\"Password: \")",
    "for token in tokens: out.put(token)",
    "if (token == NULL) pthread_cond_wait(&ready, &lock);",
    "Token::parse(input);",
    "rows.sort(key=lambda row: row.id)",
    "model.generate(max_tokens=4096, pad_token=\"[PAD]\", use_auth_token=True)",
    "PGPASSWORD=$PASSWORD psql; load --token \"$(cat ~/.token)\" --password \"${pw}\"",
    "load --password-file secrets.txt --tokenizer bert-base --no-password input.csv",
    "load --credentials /home/alice/lab.json --token --verbose",
    "ffmpeg -i a.mp4 -pass 2 b.mp4",
    "mkdir -p out && ssh -p 2222 host sort --key=2,2 -u a:b",
    "mysql -p lab",
    "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
    "fetch 123e4567-e89b-12d3-a456-426614174000 https://example.org:8080/a@b",
    "align Sample_A12_S3_L001_R1_001.fastq.gz GCA_000001405.15_GRCh38_no_alt",
    "skim /store/RunIISummer20UL18NanoAODv9/TTToSemiLeptonic_TuneCP5_13TeV",
    "python hf_finetune_llama2_7b_on_pubmed.py sk-learn-1.4-benchmark-results",
    "new AbstractSingletonProxyFactoryBean2().await();",
};

/* With | between the arguments. */
static const char *const commands[] = {
    "load|--password|«correct horse»|--user|alice",
    "load|--password|«$Ecret»",
    "load|--api-key=«a b;c»|input.csv",
    "env|MYSQL_PWD=«a b»|mysql|-p«hunter2»|lab",
    "/usr/bin/sshpass|-p|«hunter2»|ssh|-p|2222",
    "sh|-c|TOKEN=«abcdef» ./load --secret «abcdef» input.csv",
    "python3|-c|connect(password='«hunter2»').wait()",
    "load|redis://:«hunter2»@cache:6379/0|",
    "train|--max-tokens|4096|--seed|1234567|--token-file|token.txt|-p|gpu",
};

/* Takes out the marks, and puts `mask`, unless it is NULL, for what is between them. */
static char *unmark(const char *marked, const char *mask)
{
    struct text text;
    FILE *out = text_begin(&text);

    for (const char *open; (open = strstr(marked, "«"));) {
        const char *start = open + strlen("«"), *close = strstr(start, "»");

        fprintf(out, "%.*s%.*s", (int)(open - marked), marked,
                (int)(mask ? strlen(mask) : (size_t)(close - start)), mask ?: start);
        marked = close + strlen("»");
    }
    fputs(marked, out);
    return text_end(&text);
}

static char *mask_command(const char *command)
{
    AUTO(string_vec_clear) string_vec arguments = { 0 };
    AUTO_FREE char *copy = alloc_string(command);
    struct text text;
    FILE *out = text_begin(&text);

    for (char *rest = copy; rest;)
        VEC_PUSH(&arguments, alloc_string(strsep(&rest, "|")));
    secret_mask_arguments(&arguments);
    VEC_EACH (argument, &arguments)
        fprintf(out, "%s%s", argument == arguments.items ? "" : "|", *argument);
    return text_end(&text);
}

/* A saved report is masked again when it is read. */
static void assert_masked(char *(*mask)(const char *), const char *marked)
{
    AUTO_FREE char *plain = unmark(marked, NULL), *want = unmark(marked, SECRET_MASK);
    AUTO_FREE char *once = mask(plain), *twice = mask(once);

    assert_string_equal(once, want);
    assert_string_equal(twice, want);
}

TEST(lines_lose_their_secrets_and_nothing_else)
{
    ARRAY_EACH (line, lines)
        assert_masked(secret_mask, *line);
}

TEST(commands_lose_their_secrets_and_nothing_else)
{
    ARRAY_EACH (command, commands)
        assert_masked(mask_command, *command);
}

/* Under the sanitizers, this finds a read beyond either end. */
TEST(any_part_of_a_line_can_be_masked)
{
    ARRAY_EACH (line, lines) {
        AUTO_FREE char *plain = unmark(*line, NULL);

        for (size_t cut = 0; plain[cut]; cut++) {
            AUTO_FREE char *head = alloc_format("%.*s", (int)cut, plain);
            AUTO_FREE char *tail = alloc_string(plain + cut);
            AUTO_FREE char *first = secret_mask(head), *second = secret_mask(tail);

            assert_true(strlen(first) + strlen(second) <= strlen(SECRET_MASK) * strlen(plain));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_lose_their_secrets_and_nothing_else),
        cmocka_unit_test(commands_lose_their_secrets_and_nothing_else),
        cmocka_unit_test(any_part_of_a_line_can_be_masked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
