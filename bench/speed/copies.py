"""A long history, made by copying the rows of real cycles back over 25 days."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from bench.processes import Site
from bench.speed import accounts, ours
from bench.speed.clients import Caller, Phone

CYCLES = 50
TABLES = [f"tasks_{name}" for name in ("event", "step", "task", "job", "handoff", "continuation", "session")]


async def fill(site: Site, jobs: int) -> None:
    """Give a new site a user, a phone and that many jobs."""
    [device], [key] = accounts.set_up(site, devices=1, keys=1)
    port = site.serve("up").port
    caller, phone = await Caller.open(port, key), await Phone(device).connect(port)
    for _ in range(CYCLES):
        await ours.cycle(caller, phone)
    caller.close()
    await phone.socket.close()
    site.stop()
    if url := site.environment.get("DATABASE_URL"):
        in_postgres(url, jobs // CYCLES - 1)
    else:
        in_sqlite(site.folder / "data" / "handrail.sqlite3", jobs // CYCLES - 1)


def in_postgres(url: str, copies: int) -> None:
    def copy(table: str) -> None:
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("SET session_replication_role = replica")  # the copies need no foreign-key checks
            columns = database.execute(
                "SELECT column_name, udt_name FROM information_schema.columns"
                " WHERE table_name = %s AND is_identity = 'NO'",
                [table],
            ).fetchall()
            if not columns:
                return  # an earlier version has no such table
            values = ", ".join(_copied(name, kind, copies) for name, kind in columns)
            names = ", ".join(f'"{name}"' for name, _ in columns)
            source = f"generate_series(1, {copies}) n, {table}"
            database.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {source}".encode())
            database.execute(f"VACUUM ANALYZE {table}".encode())

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(copy, TABLES))
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CHECKPOINT")


def _copied(column: str, kind: str, copies: int) -> str:
    if kind == "uuid" and column != "device_id":
        return f"""(lpad(to_hex(n), 12, '0') || right(replace("{column}"::text, '-', ''), 20))::uuid"""
    if column == "record":
        return "NULL"  # its size still counts for the budget
    if kind == "timestamptz":
        return f""""{column}" - interval '25 days' * ({copies} + 1 - n) / {copies}"""
    return f'"{column}"'


def in_sqlite(file: Path, copies: int) -> None:
    """Without the steps, which no migration reads, and all of one age."""
    numbers = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})"
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        for table in (name for name in TABLES if name != "tasks_step"):
            described = database.execute(f"PRAGMA table_info({table})").fetchall()
            columns = {name: kind for _, name, kind, *_, is_key in described if not (is_key and kind == "INTEGER")}
            values = [
                f"printf('%012x', n) || substr({name}, 13)"
                if kind == "char(32)" and name != "device_id"
                else f'"{name}"'
                for name, kind in columns.items()
            ]
            if columns:
                names = ", ".join(f'"{name}"' for name in columns)
                database.execute(
                    f"{numbers} INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM copy CROSS JOIN {table}"
                )
