"""A client of any server with Handrail's MCP tools, for `handrail task` and `handrail relay`."""

from devices.agent.upstream.client import Upstream
from devices.agent.upstream.errand import Errand
from devices.agent.upstream.errors import KeyRefused, NoReply, NotSent, Refusal, UpstreamError
from devices.agent.upstream.views import DeviceView, StepView, TaskView

__all__ = [
    "DeviceView",
    "Errand",
    "KeyRefused",
    "NoReply",
    "NotSent",
    "Refusal",
    "StepView",
    "TaskView",
    "Upstream",
    "UpstreamError",
]
