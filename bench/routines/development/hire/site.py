# mypy: disable-error-code="import-not-found, misc, call-arg"
"""Piccolo Admin, a single-page back office, in Portuguese, holding the customers and contracts of a hire firm."""

import sys

import uvicorn
from piccolo.apps.user.tables import BaseUser
from piccolo.columns import Date, Email, ForeignKey, Numeric, Varchar
from piccolo.columns.readable import Readable
from piccolo.engine.sqlite import SQLiteEngine
from piccolo.table import Table, create_db_tables_sync
from piccolo_admin.endpoints import create_admin
from piccolo_api.rate_limiting.middleware import InMemoryLimitProvider
from piccolo_api.session_auth.tables import SessionsBase

from bench.routines import cast

DB = SQLiteEngine("db.sqlite")


class Account(BaseUser, db=DB, tablename="account"):
    pass


class Session(SessionsBase, db=DB, tablename="session"):
    pass


class Clientes(Table, db=DB):
    nome = Varchar(required=True)
    email = Email()
    telefone = Varchar()

    @classmethod
    def get_readable(cls) -> Readable:
        return Readable(template="%s", columns=[cls.nome])


class Artigos(Table, db=DB):
    nome = Varchar(required=True)
    lote = Varchar()
    valor = Numeric(digits=(8, 2))


class Contratos(Table, db=DB):
    assunto = Varchar(required=True)
    cliente = ForeignKey(Clientes)
    montante = Numeric(digits=(8, 2))
    prazo = Date()


def seed() -> None:
    create_db_tables_sync(Account, Session, Clientes, Artigos, Contratos)
    Account.create_user_sync(cast.USERNAME, cast.PASSWORD, email=cast.EMAIL, active=True, admin=True)
    Clientes.insert(
        *(Clientes(nome=firm, email=cast.email(firm), telefone=cast.phone(firm)) for firm in cast.FIRMS)
    ).run_sync()
    for number, goods in enumerate(cast.GOODS):
        Artigos(nome=goods, lote=f"L{520 + number * 9}", valor=cast.amount(goods)).save().run_sync()
    for number, reference in enumerate(cast.REFERENCES, 1):
        terms = {"montante": cast.amount(reference), "prazo": cast.day(reference, 2027)}
        Contratos(assunto=reference, cliente=number, **terms).save().run_sync()


def serve(port: int) -> None:
    admin = create_admin(
        [Clientes, Artigos, Contratos],
        auth_table=Account,
        session_table=Session,
        site_name="Alugueres Exemplo",
        default_language_code="pt",
        rate_limit_provider=InMemoryLimitProvider(limit=10_000, timespan=300),  # rows sign in often
    )
    uvicorn.run(admin, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(int(sys.argv[2]))
    else:
        seed()
