"""The patterns by which a draft knows a text again on another row."""

import re

import pytest

from devices.routines.drafting.patterns import shape_of


@pytest.mark.parametrize(
    ("taught", "later"),
    [
        ("Saved on Jan. 4, 2027, 11:05 a.m.", "Saved on Feb. 12, 2027, 3:40 p.m."),
        ("Sent 9:15 PM", "Sent 10:00 AM"),
        ("Sent 9:15pm", "Sent 10:00am"),
        ("Booked Mon, 4 Jan 2027", "Booked Tue, 2 Feb 2027"),
        ("Gebucht am Montag, 4. Januar", "Gebucht am Dienstag, 2. Februar"),
    ],
)
def test_a_shape_fits_its_text_at_another_time(taught, later):
    assert re.fullmatch(shape_of(taught), later)


@pytest.mark.parametrize(("taught", "other"), [("5 amps", "5 pmps"), ("Do 5", "No 5"), ("Sent 9 PM", "Lost 9 PM")])
def test_a_shape_keeps_the_other_words(taught, other):
    assert not re.fullmatch(shape_of(taught), other)
