"""The compose file, read as text: no container engine runs here."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]


def test_every_documented_setting_reaches_every_server_process():
    settings = (ROOT / "docs/reference/commands.md").read_text().partition("## Settings")[2]
    rows = [line.split("|")[1] for line in settings.splitlines() if line.startswith("| `")]
    documented = set(re.findall(r"`(\w+)`", " ".join(rows))) - {"HANDRAIL_DATA_DIR"}  # which the image sets
    assert {"DATABASE_URL", "AWS_ACCESS_KEY_ID"} < documented
    for name in ("migrate", "web", "worker", "beat"):
        assert documented - SERVICES[name]["environment"].keys() == set()


def test_the_agents_get_their_models_settings_and_none_of_the_servers_secrets():
    portal = SERVICES["portal"]
    assert re.findall(r"--(model|model-url|vision)[=}]", portal["command"]) == ["model", "model-url", "vision"]
    assert {"HANDRAIL_MODEL_KEY", "HANDRAIL_GUARD_WORDS", "ANTHROPIC_API_KEY"} < portal["environment"].keys()
    assert portal["environment"].keys() & SERVICES["web"]["environment"].keys() == {"HANDRAIL_TRUSTED_PROXIES"}
