"""Serves trials to outside models, which see nothing but a goal and the tools' replies."""

import asyncio
import json
import logging
import socket
import sys
from collections.abc import AsyncGenerator, Generator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route

from bench.apps.stage import Stage
from bench.apps.tasks import Task
from bench.apps.trial import Trial

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None]:
        """A signal is the harness's to handle, which has trials to judge."""
        yield


class OutsideModel:
    """One model's phone, and its list of tasks."""

    def __init__(self, stage: Stage, tasks: list[Task]) -> None:
        self._stage = stage
        self._trials = self._each_trial(tasks)
        self._trial: Trial | None = None
        self._changing = asyncio.Lock()
        self.finished = asyncio.Event()
        self.routes = [Route("/next", self._next, methods=["POST"]), Route("/mcp", self._mcp, methods=["POST"])]

    async def close(self) -> None:
        async with self._changing:
            await self._trials.aclose()

    async def _each_trial(self, tasks: list[Task]) -> AsyncGenerator[Trial]:
        for task in tasks:
            try:
                async with self._stage.trial(task) as trial:
                    yield trial
            except Exception:
                log.exception("The harness failed in %s, which still counts", task)

    async def _next(self, request: Request) -> JSONResponse:
        async with self._changing:
            trial = self._trial = await anext(self._trials, None)
        if trial:
            return JSONResponse({"device_id": trial.device_id, "goal": trial.scene.goal})
        self.finished.set()
        return JSONResponse({"finished": "There are no more tasks."})

    async def _mcp(self, request: Request) -> JSONResponse:
        return JSONResponse(await self._stage.relay(await request.json(), self._trial))


async def serve(stage: Stage, lists: list[list[Task]], scratch: Path) -> None:
    """Until every list is finished, or a signal comes."""
    models = {f"phone{number}": OutsideModel(stage, tasks) for number, tasks in enumerate(lists, 1)}
    app = Starlette(routes=[Mount(f"/{name}", routes=model.routes) for name, model in models.items()])
    server = _Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            for name, tasks in zip(models, lists, strict=True):
                print(f"{_write_client(scratch / name, listener.getsockname()[1])} has {len(tasks)} tasks", flush=True)
            for model in models.values():
                await model.finished.wait()
        finally:
            server.should_exit = True
            for model in models.values():
                await model.close()
            await serving


def _write_client(folder: Path, port: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "address.json").write_text(json.dumps({"port": port, "path": f"/{folder.name}"}))
    client = folder / "phone"
    client.write_text(f"#!{Path(sys.executable).resolve()} -IS\n{Path(__file__).with_name('client.py').read_text()}")
    client.chmod(0o755)
    return client
