"""The list of tools. A tool is a typed function; its docstring is what the model reads."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_type_hints

import mcp_types
from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from typing_extensions import TypedDict

from devices.protocol import explain
from tasks.lifecycle import Actor, BadInput, in_thread
from tasks.mcp.arguments import Arguments
from tasks.mcp.elicitation import Offers

Result = Mapping[str, Any]
Function = TypeVar("Function", bound=Callable[..., Result | Awaitable[Result]])

READS = mcp_types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
SETS = mcp_types.ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
ADDS = SETS.model_copy(update={"idempotent_hint": False})
STOPS = SETS.model_copy(update={"destructive_hint": True})
# Whatever lets a phone act can spend money or send messages.
ACTS = mcp_types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True
)


class Cause(TypedDict):
    code: str
    message: str


class Refused(TypedDict):
    error: Cause


@dataclass(frozen=True)
class Tool:
    listing: mcp_types.Tool
    arguments: type[Arguments]
    function: Callable[..., Any]
    offers_pages: bool  # the function takes `offers` too

    @property
    def waits(self) -> bool:
        return "timeout_s" in self.arguments.model_fields

    async def call(self, actor: Actor, given: Mapping[str, Any], offers: Offers | None = None) -> Result:
        try:
            arguments = self.arguments.model_validate(given)
        except ValidationError as error:
            raise BadInput(f"{explain(error)}. Correct this and call again.") from None
        if self.offers_pages:
            result = await self.function(actor, arguments, offers or Offers())
        elif inspect.iscoroutinefunction(self.function):
            result = await self.function(actor, arguments)
        else:
            result = await in_thread(self.function, actor, arguments)
        return cast(Result, result)


TOOLS: dict[str, Tool] = {}


def tool(
    title: str, hints: mcp_types.ToolAnnotations, *, also: str = "", has_schema: bool = True
) -> Callable[[Function], Function]:
    """Lists a function as a tool. `also` is added to its description, and `has_schema` is about its result."""

    def register(function: Function) -> Function:
        types = get_type_hints(function)
        # Some clients check a refusal against the output schema too.
        outcomes = TypeAdapter(types["return"] | Refused).json_schema(schema_generator=_Untitled)
        listing = mcp_types.Tool(
            name=function.__name__,
            title=title,
            description=f"{inspect.getdoc(function)}\n\n{also}".strip(),
            input_schema=types["arguments"].model_json_schema(schema_generator=_PlainInputs),
            output_schema={"type": "object", **outcomes} if has_schema else None,
            annotations=hints,
        )
        TOOLS[listing.name] = Tool(listing, types["arguments"], function, "offers" in types)
        return function

    return register


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _PlainInputs(_Untitled):
    """Shows an optional argument as its plain type, since several model providers refuse unions with null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)
