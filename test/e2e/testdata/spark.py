"""Runs each query on each folder of tables with Spark, and prints its rows as a line of JSON.

    python spark.py FOLDER... QUERY.sql...
"""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main(folders: list[str], queries: list[str]) -> None:
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )
    for folder in folders:
        for table in ("spans", "processes", "messages"):
            spark.read.parquet(f"{folder}/{table}").createOrReplaceTempView(table)
        for query in queries:
            print(json.dumps([row.asDict() for row in spark.sql(Path(query).read_text()).collect()]))


arguments = sys.argv[1:]
main([a for a in arguments if not a.endswith(".sql")], [a for a in arguments if a.endswith(".sql")])
