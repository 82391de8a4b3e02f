import os, time
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
from pyspark.sql import SparkSession

def parse(n):
    if n == 7:
        time.sleep(10)
    return n

spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
print(spark.sparkContext.parallelize(range(10), 2).map(parse).sum())
spark.stop()
