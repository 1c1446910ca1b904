import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.test import Client

from tests.support.cast import log_in_as

CALLBACK = "https://app.example/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


class App:
    """A registered client, and the browser of a user who is logged in."""

    def __init__(self, browser, **metadata):
        self.browser, self.http = browser, Client()
        metadata = {
            "redirect_uris": [CALLBACK],
            "client_name": "Notes",
            "token_endpoint_auth_method": "none",
        } | metadata
        self.registration = self.http.post("/oauth/register", metadata, content_type="application/json")

    @property
    def client_id(self):
        return self.registration.json()["client_id"]

    def consent_url(self, **changes):
        query = {"client_id": self.client_id, "redirect_uri": CALLBACK, "response_type": "code", "state": "xyz"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | changes
        return "/oauth/authorize?" + urlencode({name: value for name, value in query.items() if value is not None})

    def consent(self, decision="allow", **changes):
        """What the browser brings back."""
        response = self.browser.post(self.consent_url(**changes), {"decision": decision})
        return dict(parse_qsl(urlsplit(response["Location"]).query))

    def post(self, path="/oauth/token", headers=None, **form):
        body = urlencode({"client_id": self.client_id} | form)
        return self.http.post(path, body, content_type="application/x-www-form-urlencoded", headers=headers)

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.post(**form | changes).json()

    def connect(self, **changes):
        return self.exchange(self.consent(**changes)["code"])

    def refresh(self, tokens, **changes):
        return self.post(grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes).json()


@pytest.fixture
def register(client, user):
    log_in_as(client, user)
    return lambda **metadata: App(client, **metadata)


@pytest.fixture
def app(register):
    return register()
