"""PocketBase, a database with a single-page dashboard, holding suppliers and orders."""

import json
import os
import subprocess
import sys
from pathlib import Path

from bench.routines import cast

POCKETBASE = str(Path(sys.prefix) / "bin" / "pocketbase")
FOLDERS = ["--dir", "data", "--migrationsDir", "migrations"]
MIGRATION = """migrate((app) => {
    for (const [definition, records] of %s) {
        const collection = new Collection(definition)
        app.save(collection)
        for (const record of records) app.save(new Record(collection, record))
    }
})"""


def seed() -> None:
    supplier_fields = [
        {"name": "name", "type": "text", "required": True, "presentable": True},
        {"name": "phone", "type": "text"},
        {"name": "approved", "type": "bool"},
    ]
    order_fields = [
        {"name": "reference", "type": "text", "required": True, "presentable": True},
        {"name": "supplier", "type": "relation", "collectionId": "suppliers000001", "maxSelect": 1},
        {"name": "total", "type": "number"},
        {"name": "due", "type": "date"},
        {"name": "status", "type": "select", "values": ["new", "approved", "held"], "maxSelect": 1},
    ]
    suppliers = [{"id": f"s{number:014}", "name": firm, "approved": True} for number, firm in enumerate(cast.FIRMS)]
    orders = [
        {
            "id": f"o{number:014}",
            "reference": reference,
            "supplier": suppliers[number]["id"],
            "total": float(cast.amount(reference)),
            "due": f"{cast.day(reference, 2027)} 00:00:00.000Z",
            "status": "new",
        }
        for number, reference in enumerate(cast.REFERENCES)
    ]
    collections = [
        ({"id": "suppliers000001", "name": "suppliers", "type": "base", "fields": supplier_fields}, suppliers),
        ({"name": "orders", "type": "base", "fields": order_fields}, orders),
    ]
    Path("migrations").mkdir()
    Path("migrations/1900000000_records.js").write_text(MIGRATION % json.dumps(collections))
    for words in (["migrate", "up"], ["superuser", "upsert", cast.EMAIL, cast.PASSWORD]):
        subprocess.run([POCKETBASE, *words, *FOLDERS], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        os.execv(POCKETBASE, [POCKETBASE, "serve", "--http", f"127.0.0.1:{sys.argv[2]}", *FOLDERS])
    seed()
