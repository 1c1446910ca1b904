import re
import time

import pyotp


def code_from(seed, periods_on=0):
    """A code is taken only once, and the next period's is taken too."""
    return pyotp.TOTP(seed).at(int(time.time()) + 30 * periods_on)


def set_up_an_app(browser):
    """For a test client that has just logged in. Returns the seed and the recovery codes."""
    seed = re.search(r'id="setup-key">(\w+)<', browser.get("/account/app/add/").text)[1]
    page = browser.post("/account/app/add/", {"code": code_from(seed)}, follow=True)
    return seed, re.search(r'id="recovery-codes">([\d\s]+)<', page.text)[1].split()
