# mypy: disable-error-code="import-not-found"
"""Tryton, an ERP, with its single-page client, in Spanish."""

import os
import subprocess
import sys
from pathlib import Path

from bench.routines import cast

HOME = Path(sys.prefix)
os.environ |= {
    "TRYTOND_DATABASE__URI": "sqlite://",
    "TRYTOND_DATABASE__PATH": str(Path.cwd()),
    "TRYTOND_WEB__ROOT": str(HOME / "node_modules" / "tryton-sao"),
}


def migrate() -> None:
    Path("db.sqlite").touch()
    Path("password").write_text(cast.PASSWORD)
    admin = [str(HOME / "bin" / "trytond-admin"), "-d", "db", "--email", cast.EMAIL, "-l", "es"]
    environment = os.environ | {"TRYTONPASSFILE": "password"}
    subprocess.run([*admin, "-u", "party", "product", "--activate-dependencies"], env=environment, check=True)


def seed() -> None:
    from trytond.pool import Pool
    from trytond.transaction import Transaction

    pool = Pool("db")
    pool.init()
    with Transaction().start("db", 0) as transaction:

        def create(model: str, *records: object) -> list[int]:
            return [record.id for record in pool.get(model).create(list(records))]

        [euro] = create("currency.currency", {"name": "Euro", "code": "EUR", "symbol": "€"})
        [own] = create("party.party", {"name": "Almacenes Ejemplo"})
        [company] = create("company.company", {"party": own, "currency": euro})
        users = pool.get("res.user")
        [spanish] = pool.get("ir.lang").search([("code", "=", "es")])
        clerk = {"login": cast.USERNAME, "language": spanish.id, "companies": [("add", [company])], "company": company}
        users.write(users.search([("login", "=", "admin")]), clerk)
        wizards = pool.get("ir.module.config_wizard.item")
        wizards.write(wizards.search([]), {"state": "done"})

        for firm in cast.FIRMS:
            ways = [{"type": "email", "value": cast.email(firm)}, {"type": "other", "value": cast.phone(firm)}]
            address = {"street": f"Calle Mayor {len(firm)}", "city": "Villaejemplo"}
            create(
                "party.party",
                {"name": firm, "contact_mechanisms": [("create", ways)], "addresses": [("create", [address])]},
            )
        create("party.category", *({"name": team} for team in cast.TEAMS))
        create("product.category", *({"name": goods} for goods in cast.GOODS))
        [unit] = pool.get("product.uom").search([("symbol", "=", "u")])
        with transaction.set_context(company=company):
            for number, goods in enumerate(cast.GOODS):
                product = {"name": goods, "code": f"P{410 + number * 7}", "list_price": cast.amount(goods)}
                create("product.template", product | {"default_uom": unit.id, "products": [("create", [{}])]})


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        os.environ["TRYTOND_DATABASE_NAMES"] = "db"
        from trytond.application import app
        from werkzeug.serving import run_simple

        run_simple("127.0.0.1", int(sys.argv[2]), app, threaded=True)
    else:
        migrate()
        seed()
