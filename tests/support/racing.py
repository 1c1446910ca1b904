import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from tasks.lifecycle import Refusal


def race(*rivals):
    """What each returned, or the code with which it was refused."""
    gate = threading.Barrier(len(rivals))

    def run(rival):
        connection.ensure_connection()
        gate.wait()
        try:
            return rival()
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(rivals)) as threads:
        return list(threads.map(run, rivals))
