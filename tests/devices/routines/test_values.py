"""Figures, dates and typed columns are read whole, or not at all."""

from datetime import date
from decimal import Decimal

import pytest
from babel import dates as babel_dates
from babel import numbers
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.routines.dates import locale_of, pattern_shown_by, read_date
from devices.routines.errors import Unsure
from devices.routines.figures import mark_of, read_figure
from devices.routines.inputs import BadCell, understood

LOCALES = st.sampled_from(["en-US", "en-GB", "en-IN", "de-DE", "de-CH", "fr-FR", "es-ES", "pt-BR", "pl-PL", "ru-RU"])
SEEDED = settings(derandomize=True, max_examples=150, deadline=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Rs.500", "500"),
        ("- USD 12.00", "-12"),
        ("$-4,200.00", "-4200"),
        ("−1.234,50 €", "-1234.5"),
        ("1 234,5", "1234.5"),
        ("CHF 1’250.–", "1250"),
        ("₹12,34,567.00", "1234567"),
        ("٣٤٫٥", "34.5"),
        ("$.50", "0.5"),
        ("0,125", "0.125"),
    ],
)
def test_a_figure_is_read_with_its_sign_and_currency(text, value):
    assert read_figure(text).value == Decimal(value)


@pytest.mark.parametrize(
    "text",
    [
        "$12.00 overdrawn", "$12.00 OD", "12.00 CR", "(12.00)", "12.00-", "99¢", "$12⁹⁹", "$12.50¹", "$1.2T",
        "1½", "5 m", "12%", "3 of 4", "1,234", "555 0142", "1.2.3", "€5 USD", "--5", "", "…", "1e5",
    ],
)  # fmt: skip
def test_a_text_that_is_more_or_less_than_one_figure_is_refused(text):
    with pytest.raises(Unsure):
        read_figure(text)


@SEEDED
@given(LOCALES, st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["EUR", "USD", "GBP"]))
def test_a_sum_as_any_locale_writes_it_is_never_misread(tag, value, currency):
    locale = locale_of(tag)
    text = numbers.format_currency(value, currency, locale=locale)
    assert read_figure(text, mark_of(locale)).value == value


@SEEDED
@given(LOCALES, st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from(["long", "full", "d MMM y"]))
def test_a_date_in_words_is_read_in_its_locale(tag, day, form):
    assert read_date(babel_dates.format_date(day, form, locale_of(tag)), locale=locale_of(tag)) == day


@pytest.mark.parametrize(
    "text",
    [
        "2027-04-20",
        "20.04.2027",
        "20/04/2027",
        "4/20/2027",
        "Apr 20, 2027, 2:30 p.m.",
        "20th April 2027",
        "2027年4月20日",
        "20 avril 2027",
    ],
)
def test_a_date_that_can_be_only_one_day_needs_no_locale(text):
    assert read_date(text) == date(2027, 4, 20)


@pytest.mark.parametrize(
    "text",
    ["03/04/2027", "20/04/2569", "31.02.2027", "20.04.27", "Due 20 April 2027", "April 2027", "3 listopada 2027"],
)
def test_any_other_is_refused(text):
    with pytest.raises(Unsure):
        read_date(text)


@pytest.mark.parametrize(
    ("hint", "pattern"),
    [
        ("DD/MM/YYYY", "dd/MM/yyyy"),
        ("jj/mm/aaaa", "dd/MM/yyyy"),
        ("12/31/2026", "MM/dd/yyyy"),
        ("01/02/2026", None),
        ("Name", None),
    ],
)
def test_a_hint_tells_a_dates_pattern(hint, pattern):
    assert pattern_shown_by(hint) == pattern


@pytest.mark.parametrize(
    ("kind", "cells", "plain"),
    [
        ("Decimal", ["12,50", "1.234,50", "1.234"], ["12.50", "1234.50", "1234"]),
        ("Decimal", ["$1,234", " 0.5 "], ["1234", "0.5"]),
        ("int", ["12", "7.0"], ["12", "7"]),
        ("date", ["03/04/2027", "31/01/2027", "31 Jan 2027"], ["2027-04-03", "2027-01-31", "2027-01-31"]),
        ("bool", ["Yes", "FALSE", "0"], ["true", "false", "false"]),
        ("str", [" 007 ", ""], [" 007 ", ""]),
    ],
)
def test_a_columns_clear_cells_settle_its_doubtful_ones(kind, cells, plain):
    assert understood(kind, cells) == plain


@pytest.mark.parametrize(
    ("kind", "cells", "why"),
    [
        ("Decimal", ["12", "1,234"], "decimals or for thousands"),
        ("Decimal", ["12.5", "1,234", "12,5"], "decimals or for thousands"),
        ("Decimal", ["12", "ten"], "not just a number"),
        ("int", ["1", "1.5"], "not a whole number"),
        ("date", ["2027-01-31", "03/04/2027"], "either way round"),
        ("date", ["31.01.2027", "31.01.27"], "whole year"),
        ("bool", ["yes", ""], "it is empty"),
    ],
)
def test_a_cell_that_does_not_fit_is_refused_with_its_place(kind, cells, why):
    with pytest.raises(BadCell, match=why) as refusal:
        understood(kind, cells)
    assert refusal.value.place == 1
