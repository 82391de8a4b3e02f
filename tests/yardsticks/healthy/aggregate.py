"""aggregate.py SECONDS: Spark shuffles, writes and reads tables, and waits for a straggler."""
import os
import sys
import time

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
from pyspark.sql import SparkSession, functions


def look_up(index, rows):
    time.sleep(15 if index == 0 else 1)  # a service that is slow to answer for one partition
    return ((row.customer % 10, row.total) for row in rows)


end = time.time() + float(sys.argv[1])
spark = (SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
         .config("spark.sql.parquet.compression.codec", "gzip")
         .config("spark.sql.shuffle.partitions", "4").getOrCreate())
while time.time() < end:
    sales = spark.range(2_000_000).selectExpr("id % 5000 AS customer", "rand() AS amount")
    totals = sales.groupBy("customer").agg(functions.sum("amount").alias("total"))
    totals.repartition(4).write.mode("overwrite").parquet("totals")
    regions = spark.read.parquet("totals").rdd.mapPartitionsWithIndex(look_up)
    print(regions.reduceByKey(lambda a, b: a + b).collect(), flush=True)
    time.sleep(12)  # the driver uploads the result, and the executor is idle
spark.stop()
