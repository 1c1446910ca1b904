"""The direction of imports."""

import ast
from pathlib import Path

import pytest

from tasks import lifecycle

ROOT = Path(__file__).parents[1]
MANUAL = "devices.agent.planners.manual"  # the actions are described once, for a model and for an MCP caller
# By the server and the agent.
SHARED = [
    f"devices.{name}"
    for name in (
        "consent",
        "credentials",
        "host",
        "kinds",
        "protocol",
        "routines",
        "shapes",
        "sites",
        "takeover",
        "values",
    )
]
OURS = ("bench", "config", "devices", "tasks", "tests")


def imports_of(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize(
    ("package", "allowed", "barred"),
    [
        ("config", ["config", "tasks", "devices"], []),
        ("tasks", ["tasks", "devices"], ["devices.agent"]),
        ("tasks/lifecycle", ["tasks.lifecycle", "tasks.models", "tasks.sealing", "devices"], []),
        ("tasks/models", ["tasks.models", "devices"], []),
        ("devices", ["devices"], []),
        ("devices/agent", ["devices.agent", *SHARED], ["django", "channels", "celery"]),
    ],
)
def test_imports_point_one_way(package, allowed, barred):
    imports = list(imports_of(package))
    assert imports
    assert [
        (path.name, module)
        for path, module in imports
        if (within(module, barred) and not within(module, [MANUAL]))
        or (within(module, OURS) and not within(module, allowed))
    ] == []


def test_others_use_only_what_the_lifecycle_exports():
    used = {
        module.removeprefix("tasks.lifecycle.")
        for package in ("tasks", "config")
        for path, module in imports_of(package)
        if module.startswith("tasks.lifecycle.") and "lifecycle" not in path.relative_to(ROOT).parts
    }
    assert "Actor" in used
    assert used - set(lifecycle.__all__) == set()
