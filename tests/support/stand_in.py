"""A stand-in for a hosted phone service, with every quirk that such a service is known or feared to have.

It speaks protocol 2024-11-05 with a session id, knows none of Handrail's own arguments and refuses them,
and treats any message to a task that has asked something as a new answer. A test plays its phone.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import eventually

KEY = "stand-in-key"
ARGUMENTS = {
    "list_devices": "",
    "phone_device_status": "device_id",
    "phone_get_state": "device_id",
    "phone_session_start": "device_id",
    "phone_session_end": "session_id",
    "phone_run_task": "prompt device_id session_id per_call_timeout_s queue_wait_timeout_s",
    "phone_task_monitor": "task_id session_id timeout_s include_steps since_step",
    "phone_task_status": "task_id session_id include_steps since_step",
    "phone_task_message": "task_id session_id text",
    "phone_task_pause": "task_id session_id",
    "phone_task_resume": "task_id session_id instruction",
    "phone_task_cancel": "task_id session_id reason",
    "phone_task_list": "device_id session_id",
}


class No(Exception):
    pass


@dataclass
class Task:
    task_id: str
    session_id: str
    prompt: str
    answer: str | None = None
    status: str = "running"
    steps: list = field(default_factory=list)
    instructions: list = field(default_factory=list)
    outcome: dict = field(default_factory=dict)

    def finish(self, terminal="ok", **outcome):
        self.outcome = {"terminal": terminal, **outcome, "status": "completed"}

    def ask(self, control_type="needs_confirmation", prompt="Pay 9.80?"):
        self.finish("needs_user_control", error={"control_type": control_type, "prompt": prompt})

    def view(self):
        return {"task_id": self.task_id, "status": self.status, **self.outcome, "steps": list(self.steps)}


class StandIn:
    """`replies` is "json" or "sse", and `refusals` is "rpc" or "isError"."""

    def __init__(self, replies="sse", refusals="rpc"):
        self.replies, self.refusals = replies, refusals
        self.device = {"device_id": "hosted-1", "device_name": "Hosted", "device_model": "Pixel 9", "status": "online"}
        self.tasks, self.calls, self.ended_sessions, self.downloads = [], [], [], []
        self.mishaps = {}  # a tool's next call: "lose the reply", "lose the call", an HTTP status, or a refusal
        self.key, self.connection_id = KEY, "connection-1"
        self._ids = itertools.count(1)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.service = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1/mcp"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def task(self, number=1):
        eventually(lambda: len(self.tasks) >= number)
        return self.tasks[number - 1]

    def add_task(self, prompt, session_id="another's", answer=None):
        self._stop(self.tasks, "displaced")
        self.tasks.append(Task(f"task-{next(self._ids)}", session_id, prompt, answer))
        return self.tasks[-1]

    def call(self, tool, arguments):
        if unknown := set(arguments) - set(ARGUMENTS[tool].split()):
            raise No(f"Unexpected arguments: {unknown}")
        task = next((task for task in self.tasks if task.task_id == arguments.get("task_id")), None)
        in_session = [task for task in self.tasks if task.session_id == arguments.get("session_id")]
        device = self.device | {"active_task_id": next((t.task_id for t in self.tasks if not t.outcome), None)}
        match tool:
            case "list_devices":
                return {"devices": [device]}
            case "phone_device_status":
                return device
            case "phone_get_state":
                return {"battery": 64}
            case "phone_session_start":
                return {"session_id": f"session-{next(self._ids)}"}
            case "phone_session_end":
                self._stop(in_session, "session_ended")
                self.ended_sessions.append(arguments["session_id"])
                return {"status": "ended"}
            case "phone_run_task":
                return self.add_task(arguments["prompt"], arguments["session_id"]).view()
            case "phone_task_list":
                return {"tasks": [task.view() for task in reversed(in_session)]}
            case "phone_task_monitor" | "phone_task_status":
                return task.view()
            case "phone_task_message" if task.outcome.get("terminal") == "needs_user_control":
                return {"continuation_task_id": self.add_task(task.prompt, task.session_id, arguments["text"]).task_id}
            case _ if task.outcome:
                raise No("That task is over")
            case "phone_task_pause":
                task.status = "pausing"  # until the test says "paused"
            case "phone_task_resume":
                task.status = "running"
                task.instructions += filter(None, [arguments.get("instruction")])
            case "phone_task_cancel":
                self._stop([task], "cancelled")
        return task.view()

    def _stop(self, tasks, reason):
        for task in tasks:
            if not task.outcome:
                task.finish("stopped_by_user", error={"reason": reason})


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.service.downloads.append(self.path)
        self._send(404)

    def do_POST(self):
        service = self.server.service
        if not (body := self.rfile.read(int(self.headers["Content-Length"]))):
            return None  # the relay was stopped halfway through a call
        request = json.loads(body)
        if self.headers["Authorization"] != f"Bearer {service.key}":
            return self._send(401)
        if request["method"] == "initialize":
            return self._reply(request, result={"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}})
        if self.headers["Mcp-Session-Id"] != service.connection_id:
            return self._send(404)
        if request["method"] == "tools/list":
            tools = [
                {"name": tool, "inputSchema": {"properties": {name: {} for name in names.split()}}}
                for tool, names in ARGUMENTS.items()
            ]
            return self._reply(request, result={"tools": tools})
        return self._call(service, request) if "id" in request else self._send(202)

    def _call(self, service, request):
        tool = request["params"]["name"]
        service.calls.append(tool)
        mishap = service.mishaps.pop(tool, None)
        if mishap == "lose the call":
            return None
        if isinstance(mishap, int):
            return self._send(mishap)
        try:
            if isinstance(mishap, No):
                raise mishap
            result = {
                "content": [{"type": "text", "text": json.dumps(service.call(tool, request["params"]["arguments"]))}]
            }
        except No as refusal:
            if service.refusals == "rpc":
                return self._reply(request, error={"code": -32000, "message": str(refusal)})
            result = {"isError": True, "content": [{"type": "text", "text": str(refusal)}]}
        return None if mishap == "lose the reply" else self._reply(request, result=result)

    def _reply(self, request, **outcome):
        message = json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})
        if self.server.service.replies == "json":
            return self._send(200, message, "application/json")
        progress = json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": {}})
        stream = f": ping\r\n\r\ndata: {progress}\r\n\r\nevent: message\r\ndata: {message}\r\n\r\n"
        return self._send(200, stream, "text/event-stream")

    def _send(self, status, body="", content_type="text/plain"):
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Mcp-Session-Id", self.server.service.connection_id)
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # the caller gave up its wait
