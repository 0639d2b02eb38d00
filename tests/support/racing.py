import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def together(work, arguments):
    start = threading.Barrier(len(arguments))

    def run(argument):
        try:
            start.wait()
            return work(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(run, arguments))
