"""The program that `pathroll spark` submits. It does what the launcher asks, and decides nothing.

Each request is a line of JSON on a Unix socket: a method of `Driver`, and its arguments. The answer is a
line too. This runs on the cluster's own Python, so it uses nothing new.
"""

import json
import socket
import sys
from typing import Any

from pyspark.sql import Observation, SparkSession
from pyspark.sql.functions import expr


class Driver:
    def __init__(self, wants_tables: bool) -> None:
        builder = SparkSession.builder.config("spark.sql.variable.substitute", "false")
        self.spark = (builder.enableHiveSupport() if wants_tables else builder).getOrCreate()
        self.spark.sparkContext.setLogLevel("WARN")
        session: Any = self.spark
        self.java = session._jvm
        self.hadoop = self.java.org.apache.hadoop
        self.settings = session._jsparkSession.sessionState().newHadoopConf()

    def shell(self, arguments: list[str], output: str, errors: str) -> bool:
        """Runs `hadoop fs` with the session's settings and credentials, and says whether it succeeded."""
        system, context = self.java.System, self.spark.sparkContext
        words = context._gateway.new_array(self.java.String, len(arguments))  # type: ignore[union-attr]
        for index, word in enumerate(arguments):
            words[index] = word
        usual = system.out, system.err
        streams = [self.java.java.io.PrintStream(name, "UTF-8") for name in (output, errors)]
        system.setOut(streams[0])
        system.setErr(streams[1])
        try:
            return bool(self.hadoop.fs.FsShell(self.settings).run(words) == 0)
        finally:
            system.setOut(usual[0])
            system.setErr(usual[1])
            for stream in streams:
                stream.close()

    def head(self, pattern: str, size: int, output: str) -> None:
        """Copies the start of a file, decompressed as tasks get it."""
        path = self.hadoop.fs.Path(pattern)
        path = path.getFileSystem(self.settings).globStatus(path)[0].getPath()
        codecs = self.java.org.apache.spark.sql.execution.datasources.CodecStreams
        stream = codecs.createInputStream(self.settings, path)
        with open(output, "wb") as file:
            file.write(stream.readNBytes(size))
        stream.close()

    def resources(self) -> list[Any]:
        """Whether tasks run in this JVM, the cores of an executor, and the MiB that it has beside its heap."""
        context = self.spark.sparkContext
        settings = context._jsc.sc().conf()
        is_local = bool(context._jsc.isLocal())
        cores = settings.getInt("spark.executor.cores", context.defaultParallelism if is_local else 1)
        usual = max(384, settings.getSizeAsMb("spark.executor.memory", "1g") // 10)
        given = settings.get("spark.executor.memoryOverhead", str(usual))
        overhead = int(given) if given.isdigit() else settings.getSizeAsMb("spark.executor.memoryOverhead")
        return [is_local, cores, overhead]

    def schema(self, table: str) -> Any:
        return self.spark.table(table).schema.jsonValue()

    def holds(self, folder: str, table: str) -> bool:
        """Whether a table has files in a folder, on any file system."""
        path = self.hadoop.fs.Path(folder)
        start = path.getFileSystem(self.settings).makeQualified(path).toUri().getPath() + "/"
        return any(
            (self.java.java.net.URI(file).getPath() + "/").startswith(start)
            for file in self.spark.table(table).inputFiles()
        )

    def sql(self, statement: str) -> None:
        self.spark.sql(statement)

    def write(self, view: str, text: str, report: str, output: str) -> Any:
        """Writes the expression `text` of a view to a new folder, and returns all values of `report`."""
        reports = Observation()
        rows = self.spark.table(view).observe(reports, expr(f"collect_list({report})").alias("all"))
        rows.select(expr(text)).dropna().write.text(output)
        return reports.get["all"]


def serve(address: str, wants_tables: bool) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        driver = Driver(wants_tables)
        for line in connection.makefile(encoding="utf-8"):
            method, arguments = json.loads(line)
            try:
                answer = {"value": getattr(driver, method)(*arguments)}
            except Exception as error:
                answer = {"error": str(error)}
            connection.sendall(json.dumps(answer).encode() + b"\n")
        driver.spark.stop()


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2] == "tables")
