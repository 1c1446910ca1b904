"""Sums of money in an approval's currency, as a sheet or a screen writes them."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain

from babel import Locale, UnknownLocaleError, numbers
from babel.core import get_global

from devices.routines import figures
from devices.routines.errors import Unsure

LARGEST = Decimal(10**11) - 1  # with its decimals, SQLite still holds it exactly


def on_screen(text: str, currency: str) -> figures.Figure:
    """Raises `Unsure`, with a reason that follows the text. "€1.234" is over a thousand, as a euro has 100 cents."""
    readings = set(figures.readings_of(text).values())
    fitting = {each for each in readings if _decimals(each.value) <= numbers.get_currency_precision(currency)}
    figure = fitting.pop() if len(fitting) == 1 else figures.read_figure(text)
    if not figure.currency:
        raise Unsure("shows no currency")
    check(figure, currency)
    return figure


def in_sheet(text: str, currency: str, mark: figures.Mark | None) -> Decimal:
    """Likewise for a cell, which need not name its currency. `mark` is its column's decimal mark, if that is known."""
    figure = figures.read_figure(text, mark)
    check(figure, currency)
    return figure.value


def check(figure: figures.Figure, currency: str) -> None:
    if figure.currency and figure.currency.removesuffix(".") not in _signs_of(currency):
        raise Unsure(f"is not in {currency}")
    if not 0 < figure.value <= LARGEST:
        raise Unsure("is not a sum that can be paid")
    if _decimals(figure.value.normalize()) > numbers.get_currency_precision(currency):
        raise Unsure(f"has more decimals than {currency} has")


def is_currency(code: str) -> bool:
    return numbers.is_currency(code) and numbers.get_currency_precision(code) <= 3


def written(value: Decimal, currency: str) -> str:
    return f"{value:,.{numbers.get_currency_precision(currency)}f} {currency}"


def currency_of(text: str) -> str:
    """A guess for a form: the code that a sum names, or the one that English writes with its sign."""
    sign = next((figure.currency for figure in figures.readings_of(text).values()), "")
    if is_currency(sign):
        return sign
    return next((code for code, symbol in Locale("en").currency_symbols.items() if symbol == sign), "")


def _decimals(value: Decimal) -> int:
    return -int(value.as_tuple().exponent)


def _signs_of(currency: str) -> Iterator[str]:
    """Its code, and how it is written abroad and at home. The usual ones come first, as a locale is slow to load."""
    yield currency
    countries = get_global("all_currencies").get(currency, ())
    at_home = (
        f"{language}_{country}"
        for country in countries
        if currency in numbers.get_territory_currencies(country)
        for language in ("und", "en")
    )
    for name in chain(["en", "en_001", "fr"], at_home):
        with suppress(UnknownLocaleError, ValueError):
            yield numbers.get_currency_symbol(currency, Locale.parse(name)).removesuffix(".")
