"""The made-up people, firms and goods that fill every app. Each has a near-namesake, whose name begins with its own."""

from datetime import date, timedelta
from decimal import Decimal
from random import Random

USERNAME, EMAIL, PASSWORD = "clerk7", "clerk7@example.org", "quill-harbour-3391"

_FIRST = ["Ana", "Bruno", "Clara", "Dario", "Edith", "Farid", "Greta", "Hugo", "Inés", "Jonas", "Lea", "Marek", "Nora"]
_LAST = ["Berg", "Costa", "Dupont", "Falk", "Lind", "Moreno", "Novak", "Roth", "Söder", "Vidal", "Winter"]
_PLACES = ["Alder", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Granite", "Harbor", "Iris", "Juniper", "Kestrel"]
_TRADES = ["Print", "Freight", "Tool"]
_STUFFS = ["Brass", "Copper", "Cork", "Felt", "Glass", "Linen", "Maple", "Nylon", "Oak", "Rubber", "Steel"]
_THINGS = ["Clamp", "Panel", "Tray"]


def _with_namesakes(names: list[str], endings: list[str]) -> list[str]:
    everyone = names + [name + endings[index % len(endings)] for index, name in enumerate(names)]
    Random(len(names[0])).shuffle(everyone)
    return everyone


PEOPLE = _with_namesakes([f"{_FIRST[n % 13]} {_LAST[n % 11]}" for n in range(33)], ["er", "s", "-Ito"])
FIRMS = _with_namesakes([f"{place} {trade}" for place in _PLACES for trade in _TRADES], [" North", "s", " Ltd", " 2"])
GOODS = _with_namesakes([f"{stuff} {thing}" for stuff in _STUFFS for thing in _THINGS], [" XL", "s", " Mini", " 20"])
TEAMS = [f"{place}{ending}" for place in _PLACES for ending in (" Office", " Office West", " Depot")]
REFERENCES = _with_namesakes([f"PO-{410 + number * 13}" for number in range(33)], ["0", "-B", "5"])


def slug(name: str) -> str:
    return name.lower().replace(" ", "-").replace("é", "e").replace("ö", "oe")


def email(name: str) -> str:
    return f"{slug(name)}@example.org"


def phone(seed: object) -> str:
    """A number from the range that Britain keeps for fiction."""
    return f"020 7946 0{Random(f'phone {seed}').randrange(1000):03}"


def amount(seed: object, most: int = 3000) -> Decimal:
    return Decimal(Random(f"amount {seed}").randrange(500, most * 100)).scaleb(-2)


def day(seed: object, year: int) -> date:
    """A day after the 12th of its month, so that no way of writing it is ambiguous."""
    chance = Random(f"day {seed}")
    return date(year, chance.randint(1, 12), 13) + timedelta(chance.randrange(16))
