import psycopg2

reader = psycopg2.connect(host="127.0.0.1", port=8472, user="postgres")
reader.cursor().execute("SELECT pg_sleep(12)")
