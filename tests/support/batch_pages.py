"""The pages of batches and schedules, in a browser."""

import os

from tests.support.pages import DESKTOP, NARROW, assert_accessible


def look_at(page, name):
    """Check the page at both widths and in both themes. SCREENSHOTS names a folder to keep pictures in."""
    for size, theme in ((NARROW, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        if folder := os.getenv("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{theme}.png", full_page=True)
        assert_accessible(page)


def upload(page, text):
    file = {"name": "rows.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("A file").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name).click()


def fill_in(page, prompt="Greet {name}", rows="name\nAnn"):
    page.get_by_label("Name", exact=True).fill("Greetings")
    page.get_by_label("Prompt", exact=True).fill(prompt)
    page.get_by_label("Or pasted rows").fill(rows)


def approve_in_advance(page, app="sim.messages"):
    page.get_by_text("Approval in advance").click()
    page.get_by_label("Send", exact=True).check()
    page.get_by_label("In the app").fill(app)
    page.get_by_label("To exactly").fill("{name}")
