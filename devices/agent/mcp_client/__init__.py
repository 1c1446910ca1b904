"""A client of any server with Handrail's MCP tools, for `handrail task` and `handrail relay`."""

from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.remote_job import RemoteJob
from devices.agent.mcp_client.replies import KeyRefused, NoReply, NotSent, Refusal, UpstreamError
from devices.agent.mcp_client.views import DeviceView, StepView, TaskView

__all__ = [
    "DeviceView",
    "KeyRefused",
    "NoReply",
    "NotSent",
    "Refusal",
    "RemoteJob",
    "StepView",
    "TaskView",
    "Upstream",
    "UpstreamError",
]
