"""A server whose every frame a test writes by hand, and a worker whose every move a test allows."""

import asyncio
import json

from websockets.asyncio.server import serve

from devices.agent.reports import StepReport
from devices.agent.run import Refused

PATIENCE_S = 30


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE_S)


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


class ScriptedServer:
    """The socket and the result's POST on one port, as on the real server."""

    def __init__(self):
        self.refusals = []  # HTTP statuses for the next handshakes
        self.handshakes = []
        self.results = asyncio.Queue()
        self.result_status = 204
        self.runner = None
        self.sockets = asyncio.Queue()

    async def __aenter__(self):
        self._websockets = await serve(self._keep, "127.0.0.1", 0, process_request=self._admit)
        self._front = await asyncio.start_server(self._route, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._front.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._front.close()
        self._websockets.close()
        await self._websockets.wait_closed()

    async def accept(self):
        """Wait for the next connection, and return its hello."""
        self.socket = await soon(self.sockets.get())
        return await self.frame()

    async def frame(self):
        frame = json.loads(await soon(self.socket.recv()))
        self.runner = frame.get("runner", self.runner)
        return frame

    async def send(self, **frame):
        await self.socket.send(json.dumps(frame))

    async def assign(self, status, task_id="t1", **details):
        started = {} if status == "pending" else {"runner": self.runner, "last_seq": 1}
        task = {"task_id": task_id, "status": status, "prompt": "Do it", "max_steps": 200}
        await self.send(type="assignment", device_id="d1", task=task | started | details)

    async def assign_nothing(self):
        await self.send(type="assignment", device_id="d1", task=None)

    async def start(self, **details):
        await self.assign("pending", **details)
        assert (await self.frame())["kind"] == "started"
        await self.assign("running", **details | {"continues": None})

    async def ask(self, request_id, method, **params):
        await self.send(type="request", request_id=request_id, method=method, params=params)
        return (await soon(self.results.get()))["body"]

    async def hears_nothing(self):
        """Two round trips give the agent time to act on all that was sent; it must have said nothing."""
        for _ in range(2):
            await soon(await self.socket.ping())
        try:
            frame = await asyncio.wait_for(self.socket.recv(), 0.03)
        except TimeoutError:
            return
        raise AssertionError(f"the agent sent {frame}")

    def _admit(self, connection, request):
        self.handshakes.append(request)
        return connection.respond(self.refusals.pop(0), "") if self.refusals else None

    async def _keep(self, socket):
        self.sockets.put_nowait(socket)
        await socket.wait_closed()

    async def _route(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if head.startswith(b"POST"):
            first, *lines = head.decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
            body = json.loads(await reader.readexactly(int(headers["content-length"])))
            self.results.put_nowait({"path": first.split()[1], "headers": headers, "body": body})
            writer.write(b"HTTP/1.1 %d -\r\nContent-Length: 0\r\n\r\n" % self.result_status)
            writer.close()
            return
        inner_reader, inner_writer = await asyncio.open_connection(*self._websockets.sockets[0].getsockname())
        inner_writer.write(head)
        await asyncio.gather(_pipe(reader, inner_writer), _pipe(inner_reader, writer), return_exceptions=True)


async def _pipe(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()


class Puppet:
    """A worker that follows `plans`: steps, an outcome, or an exception to raise."""

    model = "Puppet"
    kind = "simulated"
    takes_logins = False

    def __init__(self):
        self.plans = asyncio.Queue()
        self.runs = []
        self.guidance = []
        self.actions = []
        self.requests = []
        self.person_expected = None
        self.hand_is_free = asyncio.Event()  # cleared, an action or an input stays under way
        self.hand_is_free.set()

    def will(self, *plans):
        for plan in plans:
            self.plans.put_nowait(StepReport(plan) if isinstance(plan, str) else plan)

    async def work(self, run):
        self.runs.append(run)
        while True:
            self.guidance += await run.checkpoint()
            plan = await run.unless_interrupted(self.plans.get())
            if run.interrupted:
                continue
            if isinstance(plan, Exception):
                raise plan
            if not isinstance(plan, StepReport):
                return plan
            if await run.may_act():
                self.actions.append(plan.summary)
                await self.hand_is_free.wait()
                run.report(plan)

    def expect_person(self, expected):
        self.person_expected = expected

    async def answer(self, request):
        self.requests.append(request.method)
        if request.method == "input":
            await self.hand_is_free.wait()
            return {}
        if request.method == "get_state":
            return {"battery": 80}
        raise Refused("The puppet has no screen.")
