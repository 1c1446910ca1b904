"""The two ends of a real server: an MCP client, and a phone that does as the test says."""

import contextlib
import json
from collections import deque

import httpx2
from websockets.sync.client import connect

from devices import protocol

PATIENCE_S = 30


class ToolRefused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.error = error


def tool_call(name, arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


class McpClient(httpx2.Client):
    """`client("list_devices")` returns the result's object, or raises ToolRefused."""

    def __init__(self, url, key):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, timeout=130, trust_env=False)

    def __call__(self, name, /, **arguments):
        result = self.post("/v1/mcp", json=tool_call(name, arguments)).raise_for_status().json()["result"]
        if result.get("isError"):
            raise ToolRefused(result["structuredContent"]["error"])
        return result["structuredContent"]

    def start(self, device_id, prompt="Buy coffee beans", **options):
        return self("phone_run_task", device_id=device_id, prompt=prompt, **options)["task_id"]

    def outcome(self, task_id, **options):
        task = self("phone_task_monitor", task_id=task_id, timeout_s=PATIENCE_S, **options)
        assert not task["monitor_timed_out"], task
        return task


class SocketPhone:
    def __init__(self, url, device_id, token):
        self.url, self.id, self.token = url, device_id, token
        self.task = None
        self._requests = deque()
        self._sockets = contextlib.ExitStack()

    def open_socket(self):
        address = self.url.replace("http", "ws", 1) + protocol.CONNECT_PATH
        headers = {"Authorization": f"Bearer {self.token}"}
        return self._sockets.enter_context(connect(address, additional_headers=headers, proxy=None, max_queue=None))

    def connect(self, **hello):
        self.socket = self.open_socket()
        self.send(**{"type": "hello", "protocol": 1, "model": "Pixel 8", "reports_deeds": True} | hello)
        self.read()
        return self

    def hang_up(self):
        self._sockets.close()

    def send(self, **frame):
        self.socket.send(json.dumps(frame))

    def read(self):
        frame = json.loads(self.socket.recv(PATIENCE_S))
        if frame["type"] == "assignment":
            self.task = frame["task"]
        elif frame["type"] == "request":
            self._requests.append(frame)
        return frame

    def assigned(self, matches):
        """Read until the assigned task (or None) matches; returns it."""
        while not matches(self.task):
            frame = self.read()
            assert frame["type"] != "error", frame
        return self.task

    def report(self, kind, **fields):
        ours, seq = self.task["task_id"], self.task["last_seq"] + 1
        self.send(type="report", task_id=ours, seq=seq, kind=kind, **fields)
        self.assigned(lambda task: task is None or task["task_id"] != ours or task["last_seq"] == seq)

    def start(self, task_id=None):
        """Pick up that task, or the next on offer; returns it as it was offered."""
        offered = self.assigned(
            lambda task: task and task["status"] == "pending" and task_id in (None, task["task_id"])
        )
        self.report("started", runner="runner-1")
        return offered

    def finish(self, terminal="ok", **fields):
        self.report("finished", terminal=terminal, **fields)

    def ask(self, control_type="needs_confirmation", prompt="Pay 9.80 for the beans?", **fields):
        self.finish("needs_user_control", control_type=control_type, prompt=prompt, **fields)

    def next_request(self):
        while not self._requests:
            self.read()
        return self._requests.popleft()

    def answer(self, request, **outcome):
        return httpx2.post(
            self.url + protocol.RESULT_PATH.format(device_id=self.id),
            json={"request_id": request["request_id"], **outcome},
            headers={"Authorization": f"Bearer {self.token}"},
            trust_env=False,
        )
