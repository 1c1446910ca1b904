import json

import pytest
from babel.numbers import format_currency

from devices.agent.guard.cldr import currencies
from devices.agent.guard.sums import CURRENCIES, sums_in

AMOUNTS = [
    "$4.99", "4,99 €", "R$ 1.200,00", "Rp 12.500", "7,250 DT", "Rs. 400", "149 kr", "1 299,00 zł", "AED 75",
    "0.5 USDT", "CHF 1’200.50", "٢٥٠ ر.س", "₹१२३", "۵۰٬۰۰۰ تومان", "5만원", "1,200円", "R 49.99", "100 TRY",
    "99,- Kč", "20 dollars",
]  # fmt: skip


@pytest.mark.parametrize("amount", AMOUNTS)
def test_a_sum_is_found_whole(amount):
    assert sums_in(f"Only {amount} today") == [amount]


@pytest.mark.parametrize("text", ["TOP 10", "5 KM", "4K video", "10 ft", "Le 12 mars", "1.5 L", "3 kronblad", "Mrs 4"])
def test_a_unit_or_a_word_is_no_currency(text):
    assert sums_in(text) == []


CURRENCIES_OF_LOCALES = [
    "ar_EG:EGP", "ar_AE:AED", "bn_BD:BDT", "de_CH:CHF", "en_ZA:ZAR", "es_PE:PEN", "fa_IR:IRR", "fr_SN:XOF",
    "he_IL:ILS", "hu_HU:HUF", "ja_JP:JPY", "ms_MY:MYR", "ne_NP:NPR", "ro_RO:RON", "sr_RS:RSD", "sw_KE:KES",
    "th_TH:THB", "uk_UA:UAH", "vi_VN:VND",
]  # fmt: skip


@pytest.mark.parametrize("money", CURRENCIES_OF_LOCALES)
def test_a_price_as_cldr_writes_it_is_one_sum(money):
    locale, currency = money.split(":")
    assert len(sums_in(format_currency(12345.5, currency, locale=locale, numbering_system="default"))) == 1


def test_every_sum_is_found():
    assert sums_in("$12 + 3,50 € tip, 2 items") == ["$12", "3,50 €"]


@pytest.mark.any_size
@pytest.mark.slow
def test_the_list_of_currencies_is_that_of_the_pinned_babel():
    assert json.loads(CURRENCIES.read_text(encoding="utf-8")) == currencies()
