import pytest
from oauth2_provider.models import Application

from tasks.oauth import registration


@pytest.mark.parametrize(
    "uri",
    [
        "https://app.example/callback?tenant=1",
        "http://localhost:5000/callback",
        "http://127.0.0.1:33418",
        "http://[::1]:5000/",
        "cursor://editor.mcp/oauth/callback",
    ],
)
def test_hosted_apps_local_programs_and_editors_can_connect(register, uri):
    app = register(redirect_uris=[uri])
    assert app.browser.get(app.consent_url(redirect_uri=uri)).status_code == 200
    assert "access_token" in app.exchange(app.consent(redirect_uri=uri)["code"], redirect_uri=uri)


@pytest.mark.parametrize(
    "uri",
    [
        "http://app.example/callback",
        "javascript://app.example/",
        "https://app.example/#fragment",
        "https://trusted.example@app.example/",
        "https://app.example\\.trusted.example/",
        "https://app.example/a https://other.example/b",
        "https://*.example/",
        "https://app.example:99999/",
        "https://app.example/" + "a" * 500,
    ],
)
def test_an_unsafe_redirect_is_refused(register, uri):
    assert register(redirect_uris=[uri]).registration.json()["error"] == "invalid_redirect_uri"


def test_bad_and_oversized_bodies_are_refused(register, client):
    assert client.post("/oauth/register", "[", content_type="application/json").status_code == 400
    assert register(software_statement="a" * 20_000).registration.status_code == 413
    assert not Application.objects.exists()


def test_a_name_is_short_plain_text(register):
    app = register(client_name="<b>\x00\u202e" + "N" * 500)
    assert f"<bdi>&lt;b&gt;{'N' * 57}</bdi>" in app.browser.get(app.consent_url()).text


def test_unused_clients_are_bounded_and_never_push_out_one_in_use(register, monkeypatch, clock):
    monkeypatch.setattr(registration, "MAX_UNUSED_CLIENTS", 2)
    register(client_name="in use").connect()
    for name in ("oldest", "newer"):
        clock(1)
        register(client_name=name)
    assert register().registration.status_code == 429
    clock(601)
    register(client_name="newest")
    assert set(Application.objects.values_list("name", flat=True)) == {"in use", "newer", "newest"}
