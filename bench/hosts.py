"""What real MCP hosts pass on to their model. Exits with 1 if one loses part of the manual, or a picture.

Each host drives a simulated phone on a throw-away server. A stand-in on loopback takes the place of its model, and
keeps what it is sent. No account is needed.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from bench.loopback import LOOPBACK, listening
from bench.processes import Site
from bench.tools import Client, Json

Call = tuple[str, Json]

PREFIX = "mcp__handrail"


def _script(newest_task: Callable[[], str]) -> Iterator[Call]:
    """Start a driven task, ask for a picture and finish."""
    yield "phone_run_task", {"prompt": "Look around", "drive": True}
    for turn, action in enumerate([{"name": "look"}, {"name": "finish", "success": True, "summary": "Seen"}], 1):
        yield "phone_task_act", {"task_id": newest_task(), "turn": turn, "action": action}


def _model(calls: Iterator[Call], requests: list[Json]) -> type[BaseHTTPRequestHandler]:
    """A stand-in that makes these calls, and adds to `requests`. It streams OpenAI's or Anthropic's API."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request, call = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), None
            if PREFIX in json.dumps(request.get("tools")):  # a host has questions of its own too
                requests.append(request)
                call = next(calls, None)
            self.send_response_only(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _responses(call) if self.path.endswith("/responses") else _messages(call):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    return Model


def _responses(call: Call | None) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
    if call:
        item = {"type": "function_call", "call_id": secrets.token_hex(8), "namespace": PREFIX, "name": call[0]}
        item["arguments"] = json.dumps(call[1])
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": secrets.token_hex(8)}}


def _messages(call: Call | None) -> Iterator[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": f"{PREFIX}__{call[0]}", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": secrets.token_hex(8), "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message | {"model": "stand-in"}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _codex(endpoint: str, model_url: str) -> list[str]:
    settings = {
        "model": "stand-in",
        "model_provider": "local",
        "model_providers.local.name": "local",
        "model_providers.local.base_url": model_url,
        "mcp_servers.handrail.url": endpoint,
        "mcp_servers.handrail.bearer_token_env_var": "HANDRAIL_KEY",
        "mcp_servers.handrail.required": True,
        "mcp_servers.handrail.default_tools_approval_mode": "approve",
        "analytics.enabled": False,
        "check_for_update_on_startup": False,
        "features.apps": False,
        "features.plugins": False,
    }
    return ["exec", "--skip-git-repo-check", *(f"--config={k}={json.dumps(v)}" for k, v in settings.items()), "Go"]


def _claude(endpoint: str, model_url: str) -> list[str]:
    server = {"type": "http", "url": endpoint, "headers": {"Authorization": "Bearer ${HANDRAIL_KEY}"}}
    variables = {
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    return [
        *("--print", "Go", "--settings", json.dumps({"env": variables}), "--allowedTools", PREFIX),
        *("--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": {"handrail": server}})),
    ]


HOSTS = {"codex": _codex, "claude": _claude}


def _objects(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        yield from _objects(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _objects(inner)


def _descriptions(value: object) -> set[str]:
    return {each["description"] for each in _objects(value) if isinstance(each.get("description"), str)}


def check(host: str, program: str, call: Client) -> bool:
    def newest() -> Any:
        return call("phone_task_list")["tasks"][0]

    requests: list[Json] = []
    model = _model(_script(lambda: newest()["task_id"]), requests)
    with listening(model) as port, tempfile.TemporaryDirectory() as home:
        settings = {"PATH": os.environ["PATH"], "HOME": home, "HANDRAIL_KEY": call.key}
        command = [program, *HOSTS[host](f"{call.url}/v1/mcp", f"http://{LOOPBACK}:{port}")]
        done = subprocess.run(command, env=settings, cwd=home, input="", capture_output=True, text=True, timeout=300)
        version = subprocess.check_output([program, "--version"], env=settings, text=True).strip()
    if done.returncode or not requests:
        sys.exit(f"{version} failed:\n{done.stdout}{done.stderr}")

    last = requests[-1]
    conversation = last.get("input") or last["messages"]
    tools = call.request({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}})["result"]["tools"]
    written = _descriptions([[{"description": tool["description"]}, tool["inputSchema"]] for tool in tools])
    told = "\n".join(_descriptions(last["tools"]))
    lost = [text for text in written if text not in told]
    pictures = sum(each.get("type") in ("image", "input_image") for each in _objects(conversation))
    screens, ending = json.dumps(conversation).count("# Screen: "), newest()["terminal"]
    print(f"{version}: {len(written) - len(lost)} of {len(written)} descriptions whole, ", end="")
    print(f"{screens} of 2 screens, {pictures} of 1 picture; the task ended as {ending}")
    for text in lost:
        print(f"  lost: {text[:80]}")
    return (lost, screens, pictures, ending) == ([], 2, 1, "ok")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.hosts", description=__doc__)
    for host in HOSTS:
        parser.add_argument(f"--{host}", metavar="PROGRAM", type=Path)
    programs = {host: str(path.absolute()) for host, path in vars(parser.parse_args()).items() if path}
    if not programs:
        parser.error("name the program of at least one host")
    with Site({}) as site:
        site.add_user("caller")
        key, [device] = site.add_key("caller"), site.add_devices(1)
        call = Client(site.serve().url, key)
        site.start_phone(call, device, "--simulated")
        passed = [check(host, program, call) for host, program in programs.items()]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
