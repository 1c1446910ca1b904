"""One request to a model's provider: caching, retention, the cap on a reply, and retries. Needs the `agent` extra."""

import asyncio
import os
import random
import re
from collections.abc import Sequence
from typing import Any

import httpx2
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError
from pydantic_ai import (
    BinaryContent,
    CachePoint,
    ModelRequest,
    ModelResponse,
    ToolDefinition,
    UserContent,
    UserPromptPart,
    exceptions,
)
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters, create_async_httpx2_client, infer_model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from devices.agent.planners.base import Meter, PlannerError
from devices.agent.planners.manual import ACTION_SCHEMA, INSTRUCTIONS
from devices.agent.planners.replies import TOOL, Malformed
from devices.values import clip

KEY_SETTING = "HANDRAIL_MODEL_KEY"
CAP_SETTING = "HANDRAIL_MODEL_REPLY_TOKENS"
REPLY_TOKENS = 16_000  # a model's reasoning counts too
BACKOFF_S = (2.0, 4.0, 8.0, 16.0, 32.0)
LONGEST_BACKOFF_S = 120
REQUEST_TIMEOUT_S = 300

# The call is never forced: many models refuse that, and others stop reasoning. A strict schema has no open objects.
_TOOLS = ModelRequestParameters(
    function_tools=[
        ToolDefinition(
            name=TOOL,
            description="Give your action. Answer every turn by calling this once.",
            parameters_json_schema=ACTION_SCHEMA,
            strict=False,
        )
    ]
)
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
)
_TAKE_OUR_CLIENT = {"anthropic", "google", "openai", "openai-chat", "openai-responses"}


class ModelClient:
    def __init__(self, name: str, url: str | None) -> None:
        """`name` is `provider:name`, or a name at an OpenAI-compatible `url`."""
        self.name, self._url = name, url
        try:
            self._model = _connect(name, url)
        except (exceptions.UserError, ImportError, ValueError) as error:
            raise PlannerError(f"The model {name} cannot be used: {error}") from None
        cap = os.environ.get(CAP_SETTING, "").strip() or str(REPLY_TOKENS)
        if not re.fullmatch("[0-9]{1,9}", cap):
            raise PlannerError(f"{CAP_SETTING} takes a number of tokens, or 0 to leave the cap to the model's server.")
        self._cap = int(cap)

    async def ask(
        self, lasting: str, changing: str, more: Sequence[str | BinaryContent], meter: Meter, *, retry: bool = True
    ) -> ModelResponse:
        """`lasting` is the same at every step of a task, and so is cached along with the instructions."""
        caches = self._model.profile.get("supports_cache") and not self._url
        content: list[UserContent] = [lasting, CachePoint(), changing] if caches else [lasting + changing]
        content += more
        prompt = content if caches or more else lasting + changing  # some servers take no list of parts
        request = ModelRequest([UserPromptPart(prompt)], instructions=INSTRUCTIONS)
        delays = list(BACKOFF_S) if retry else []
        while True:
            try:
                response = await model_request(
                    self._model, [request], model_settings=self.settings, model_request_parameters=_TOOLS
                )
            except exceptions.UnexpectedModelBehavior:
                meter.calls += 1
                raise Malformed("it could not be read") from None
            except exceptions.ModelAPIError as error:
                if not (isinstance(error, _PASSING) and delays):
                    raise PlannerError(self._explain(error)) from None
                delay = max(delays.pop(0) * random.uniform(0.75, 1.25), error.retry_after or 0)
                await asyncio.sleep(min(delay, LONGEST_BACKOFF_S))
            else:
                meter.calls += 1
                meter.tokens += response.usage.total_tokens
                return response

    @property
    def settings(self) -> ModelSettings:
        settings = OpenAIChatModelSettings(
            timeout=REQUEST_TIMEOUT_S,
            max_retries=0,
            cache=False if self._url else {"messages": False},  # a screen is never sent twice
            framing_announcement="never",  # it gives authority to <system> tags in the turn that holds the screen
        )
        if self._stores_by_default:
            settings["openai_store"] = False
        if self._cap and self._url and not self._is_at_openai:
            # Compatible servers know this name. The library's setting would send OpenAI's `max_completion_tokens`.
            settings["extra_body"] = {"max_tokens": self._cap}
        elif self._cap:
            settings["max_tokens"] = self._cap
        return settings

    @property
    def _is_at_openai(self) -> bool:
        return self._url is not None and httpx2.URL(self._url).host == "api.openai.com"

    @property
    def _stores_by_default(self) -> bool:
        """Whether it must be told not to store. Many other servers refuse a request that has `store` at all."""
        if self._url:
            return self._is_at_openai
        return isinstance(self._model, OpenAIResponsesModel) or self._model.system == "openai"

    def _explain(self, error: exceptions.ModelAPIError) -> str:
        advice = f"If the cap on a reply is the cause, lower {CAP_SETTING} where the agent runs, or set it to 0."
        match error:
            case exceptions.ModelAuthenticationError():
                setting = KEY_SETTING if self._url else "the provider's API key variable"
                cause = f"The key for the model {self.name} was refused. Check {setting} where the agent runs."
            case exceptions.ModelRateLimitError():
                cause = f"The model {self.name} is still rate-limited."
            case exceptions.ModelContextWindowExceededError():
                cause = f"The model {self.name} has too small a context for this request. {advice}"
            case exceptions.ModelRequestRejectedError() if "tokens" in error.message:
                cause = f"The model {self.name} refused the request. {advice}"
            case exceptions.ModelConnectionError():
                return f"The model {self.name} cannot be reached: {clip(error.message)}"
            case _:
                cause = f"The model {self.name} failed."
        status = f" (HTTP {error.status_code})" if isinstance(error, exceptions.ModelHTTPError) else ""
        return f"{cause} Its provider says{status}: “{clip(_without_keys(_message_in(error.body) or error.message))}”"


def _message_in(body: object) -> str:
    """The sentence in an error's body, which each provider nests in its own way."""
    match body:
        case str():
            return " ".join(body.split())
        case {"error": inner} | {"message": inner} | {"detail": inner} | [inner, *_]:
            return _message_in(inner)
    return ""


def _without_keys(message: str) -> str:
    """Hide any key that a provider quotes, whole or with its middle masked. A task's error is shown to many."""
    keys = [key for name, key in os.environ.items() if key and name.endswith(("_API_KEY", KEY_SETTING))]
    pieces = [piece for key in keys for piece in (key[:8], key[-4:])]
    return " ".join("«key»" if any(piece in word for piece in pieces) else word for word in message.split())


def _connect(name: str, url: str | None) -> Model:
    if url is None:
        if ":" not in name:
            raise ValueError("name it as provider:name, or give the URL of its server")
        provider_name, _, model_name = name.partition(":")
        model = infer_model(name, _provider) if provider_name in _TAKE_OUR_CLIENT else infer_model(name)
        if provider_name == "openai-chat" and model.profile.get("openai_chat_function_tools_require_reasoning_off"):
            return _connect(f"openai:{model_name}", None)  # OpenAI gives such a model tools only in its newer API
        return model
    # Never OPENAI_API_KEY, which would then go to whatever server this is.
    provider = OpenAIProvider(base_url=url, api_key=os.environ.get(KEY_SETTING) or "none", http_client=_client())
    # A gateway may serve a GPT model with tools, so the server is left to say whether it can.
    profile = OpenAIModelProfile(openai_chat_function_tools_require_reasoning_off=False)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _provider(name: str) -> Provider[Any]:
    return infer_provider_class(name)(http_client=_client())  # type: ignore[call-arg]


def _client() -> httpx2.AsyncClient:
    client = create_async_httpx2_client()
    client.event_hooks["response"].append(_restore_status)
    return client


class _Error(BaseModel):
    message: str = Field(min_length=1)
    code: int | str | None = None
    type: str | None = None


class _Failed(BaseModel):
    error: _Error = Field(validation_alias=AliasChoices("error", AliasPath("choices", 0, "error")))


async def _restore_status(response: httpx2.Response) -> None:
    """Give a failure its status. A gateway that sends 200 before the model has answered reports one in the body."""
    if response.status_code != httpx2.codes.OK:
        return
    try:
        error = _Failed.model_validate_json(await response.aread()).error
    except ValidationError:
        return
    if re.fullmatch(r"[45]\d\d", str(error.code)):
        response.status_code = int(str(error.code))
    else:
        response.status_code = 429 if "rate_limit" in f"{error.code} {error.type}" else 502
