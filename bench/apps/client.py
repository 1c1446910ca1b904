"""usage: phone next            close the present trial, and print the next one's device_id and goal
phone tools [NAME]    print the tools, as the server lists them
phone call NAME JSON  call a tool; JSON may be - for standard input"""

# Copied out of the project for an outside model, so it needs only the standard library.

import base64
import json
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def post(path: str, message: object) -> Any:
    address = json.loads((HERE / "address.json").read_text())
    connection = HTTPConnection("127.0.0.1", address["port"])
    connection.request("POST", f"{address['path']}/{path}", json.dumps(message))
    response = connection.getresponse()
    if response.status != 200:
        sys.exit(f"HTTP {response.status}: {response.read().decode()}")
    return json.load(response)


def request(method: str, params: object) -> Any:
    reply = post("mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    if "result" not in reply:
        sys.exit(json.dumps(reply, ensure_ascii=False))
    return reply["result"]


def show_tools(names: list[str]) -> None:
    for tool in request("tools/list", {})["tools"]:
        if tool["name"] in names or not names:
            schema = json.dumps(tool["inputSchema"], ensure_ascii=False)
            print(f"## {tool['name']}\n{tool['description']}\nInput: {schema}\n")


def call(name: str, written: str) -> None:
    try:
        arguments = json.loads(sys.stdin.read() if written == "-" else written)
    except ValueError as error:
        sys.exit(f"The arguments are not JSON: {error}")
    for block in request("tools/call", {"name": name, "arguments": arguments})["content"]:
        if block["type"] == "image":
            suffix = "." + block["mimeType"].removeprefix("image/")
            with tempfile.NamedTemporaryFile(dir=HERE, prefix="picture-", suffix=suffix, delete=False) as file:
                file.write(base64.b64decode(block["data"]))
            print(f"Image: {file.name}")
        else:
            show(json.loads(block["text"]))


def show(value: object, path: str = "") -> None:
    """A line for each value that is not null, and long text as it is."""
    if isinstance(value, dict):
        for key, inner in value.items():
            show(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, str):
        print(f"{path}:\n{value}\n" if "\n" in value else f"{path}: {value}")
    elif value is not None:
        print(f"{path}: {json.dumps(value, ensure_ascii=False)}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["next"]:
            show(post("next", {}))
        case ["tools", *wanted]:
            show_tools(wanted)
        case ["call", tool_name, *given] if len(given) < 2:
            call(tool_name, given[0] if given else "{}")
        case _:
            sys.exit(__doc__)
