"""A phone that does not tell its language is guarded as if it had any."""

from dataclasses import replace

import pytest

from devices.agent.actions import Tap
from devices.agent.guard import Guard
from devices.agent.screen.elements import HIDDEN
from devices.agent.screen.uiautomator import read_dump
from devices.agent.secrets.scrubbing import Scrubber
from tests.support.dumps import button, dump, field, node

UNTOLD = ["", "und-US", "und-JP"]


def screen_of(locale, *nodes):
    return replace(read_dump(dump(*nodes)), locale=locale)


def stop_for(label, locale):
    screen = screen_of(locale, node(0, "Lucía"), button(5, label))
    verdict = Guard().judge(Tap(element=1).aim(screen), screen)
    return verdict and verdict.kind


@pytest.mark.parametrize("untold", UNTOLD)
@pytest.mark.parametrize(
    ("language", "label"), [("es", "Transferir"), ("it", "Paga"), ("nb", "Kjøp"), ("tr", "Öde"), ("nl", "Wis")]
)
def test_what_stops_in_the_phones_language_stops_when_that_is_not_told(language, label, untold):
    assert stop_for(label, untold) == stop_for(label, language) is not None


@pytest.mark.parametrize("label", ["Next", "Settings", "Search", "Zurück"])
def test_what_is_harmless_in_every_language_still_passes(label):
    assert stop_for(label, "") is None


@pytest.mark.parametrize("untold", UNTOLD)
def test_a_secret_field_is_hidden_in_whichever_language_names_it(untold):
    screen = screen_of(untold, field(0, "Heslo", "tajné"))
    assert Scrubber().screen(screen, Guard()).elements[0].value == HIDDEN
