"""How the tools read their arguments."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from devices.protocol import MAX_NAME_CHARS
from tasks.lifecycle import MAX_PROMPT_CHARS, MAX_TEXT_CHARS

MAX_WAIT_S = 120
WAIT_S = 50  # by default. Many hosts give a call up at 60 s, whatever progress it reports


def _readable(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    if "\x00" in text:
        raise ValueError("must not contain the NUL character")
    return text


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _spelt(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool) else value


Number = BeforeValidator(_no_boolean)
Seconds = Annotated[float, Field(ge=0), Number]
Prompt = Annotated[str, Field(max_length=MAX_PROMPT_CHARS), AfterValidator(_readable)]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(_readable)]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(_readable)]
Inputs = dict[Name, Annotated[str, Field(coerce_numbers_to_str=True), BeforeValidator(_spelt)]]


class Arguments(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, hide_input_in_errors=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Many clients send null or "" for an argument that they mean to leave out."""
        return {
            name: value
            for name, value in given.items()
            if value not in (None, "") or (name in cls.model_fields and cls.model_fields[name].is_required())
        }


class AnyDevice(Arguments):
    device_id: str | None = None
    """From list_devices. Leave it out for your default device, or your only one."""


class OneTask(Arguments):
    task_id: str
    session_id: str | None = None
    """If given, the task must belong to this session."""
