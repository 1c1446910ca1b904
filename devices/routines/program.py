"""A routine's one Python file, and what it declares: its prompt, inputs, results and commits."""

import ast
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, cast, get_args

from pydantic import JsonValue

from devices.protocol import MAX_NAME_CHARS, MAX_TEXT_CHARS
from devices.routines import sandbox
from devices.routines.errors import ProgramError, RoutineError
from devices.routines.inputs import InputType, value_of
from devices.routines.template import Template, column_key, literal
from devices.values import storable_text

MAX_SOURCE_BYTES = 128 * 1024
MAX_NESTING = 60
MAX_INPUTS = 50
MAX_RESULTS = 50
SHOWN_ERRORS = 5

RESULT_SCHEMAS: dict[str, dict[str, JsonValue]] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "date": {"type": "string", "format": "date"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array"},
}

_TAKEN_NAMES = {*re.findall(r"^(?:def|class) (\w+)", sandbox.LIBRARY, re.MULTILINE), "re", "run", "Decimal", "str"}


class Input(NamedTuple):
    name: str  # as the prompt and a sheet's column have it
    parameter: str
    type: InputType
    is_optional: bool  # the parameter has a default, which a blank cell leaves in place


class CommitCall(NamedTuple):
    line: int
    kind: str
    control: str  # the first words that its locator names, if it has any that are fixed
    facts: tuple[str, ...]
    may_repeat: bool  # it stands in a loop, or in a function of its own


@dataclass(frozen=True)
class Program:
    source: str
    prompt: str  # a template that names every input
    inputs: tuple[Input, ...]
    results: tuple[tuple[str, str], ...]  # each one's name and type
    commits: tuple[CommitCall, ...]
    decisions: tuple[int, ...]  # the lines that call `decide`
    returns_a_decision: bool  # a model or a person words its whole result
    fixed_words: frozenset[str]  # the texts that stand in the source, and so are the same for every row

    @cached_property
    def output_schema(self) -> dict[str, JsonValue] | None:
        if not self.results:
            return None
        properties: dict[str, JsonValue] = {name: dict(RESULT_SCHEMAS[kind]) for name, kind in self.results}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def named(self, given: Mapping[str, str]) -> dict[str, str]:
        """Every input's text, by the routine's own name for it."""
        texts = {input_key(name): text for name, text in given.items()}
        wanted = {input_key(each.name): each for each in self.inputs}
        if len(texts) < len(given):
            raise RoutineError("Two inputs have names that differ only in case or spacing.")
        if missing := [each.name for key, each in wanted.items() if key not in texts and not each.is_optional]:
            raise RoutineError(f"The routine needs a value for {_listed(missing)}.")
        if unknown := [column_key(name) for name in given if input_key(name) not in wanted]:
            takes = _listed([each.name for each in self.inputs]) or "none"
            raise RoutineError(f"The routine has no input {_listed(unknown)}. It takes {takes}.")
        return {each.name: texts.get(key, "") for key, each in wanted.items()}

    def arguments(self, given: Mapping[str, str]) -> dict[str, object]:
        """What `run` is called with. A blank input leaves its parameter's default in place."""
        texts = self.named(given)
        filled = [each for each in self.inputs if texts[each.name] or not each.is_optional]
        return {each.parameter: value_of(each.type, texts[each.name]) for each in filled}


def input_key(name: str) -> str:
    """Equal for a column, a name in the prompt and a parameter that mean the same input."""
    return re.sub(r"[\W_]+", "_", column_key(name)).strip("_")


def parameter_for(name: str) -> str:
    key = input_key(name)
    if not key[:1].isalpha():
        return f"_{key}"
    return f"{key}_" if keyword.iskeyword(key) or key in _TAKEN_NAMES else key


def checked_program(source: str) -> Program:
    """Read a program and check its types. The error names the first few mistakes, and has the first one's line."""
    if mistakes := mistakes_in(source):
        first, *others = mistakes[:SHOWN_ERRORS]
        raise ProgramError(first.line, "\n".join([first.cause, *map(str, others)]))
    return read_program(source)


def mistakes_in(source: str) -> list[ProgramError]:
    try:
        read_program(source)
    except ProgramError as mistake:
        return [mistake]
    return sandbox.type_errors(source)


@lru_cache(maxsize=64)
def read_program(source: str) -> Program:
    """Read what a program declares, without running it. Raises `ProgramError`."""
    tree = _parsed(source)
    run = next((each for each in tree.body if isinstance(each, ast.FunctionDef) and each.name == "run"), None)
    if run is None:
        raise ProgramError(1, "a routine needs a function `run`, whose parameters are its inputs")
    prompt, inputs = _prompt_and_inputs(tree, run)
    calls = list(_calls_in(tree, repeats=False))
    return Program(
        source=source,
        prompt=prompt,
        inputs=inputs,
        results=_results(tree),
        commits=tuple(_commit(call, repeats) for call, repeats in calls if _name_of(call) == "commit"),
        decisions=tuple(call.lineno for call, _ in calls if _name_of(call) == "decide"),
        returns_a_decision=any(map(_returns_a_decision, ast.walk(run))),
        fixed_words=frozenset(_texts_in(tree)),
    )


def _parsed(source: str) -> ast.Module:
    if storable_text(source) != source:
        raise ProgramError(1, "it holds a character that cannot be stored, such as NUL")
    if len(source.encode()) > MAX_SOURCE_BYTES:
        raise ProgramError(1, f"it is larger than {MAX_SOURCE_BYTES // 1024} KiB")
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise ProgramError(error.lineno or 1, error.msg) from None
    except (RecursionError, MemoryError):
        raise ProgramError(1, f"it is nested more than {MAX_NESTING} levels deep") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        line = max(getattr(node, "lineno", 1) for node in level)
        raise ProgramError(line, f"it is nested more than {MAX_NESTING} levels deep")
    return tree


def _prompt_and_inputs(tree: ast.Module, run: ast.FunctionDef) -> tuple[str, tuple[Input, ...]]:
    prompt = ast.get_docstring(tree) or ""
    if not prompt.strip() or len(prompt) > MAX_TEXT_CHARS or storable_text(prompt) != prompt:
        raise ProgramError(1, 'a routine begins with its prompt as a docstring, such as """Pay {amount} to {payee}"""')
    try:
        names = {input_key(name): name for name in Template(prompt).names}
    except RoutineError as error:
        raise ProgramError(1, str(error)) from None
    inputs = tuple(_input(parameter, has_default, names) for parameter, has_default in _parameters(run))
    keys = {input_key(each.name) for each in inputs}
    if len(inputs) > MAX_INPUTS:
        raise ProgramError(run.lineno, f"a routine may have {MAX_INPUTS} inputs at most")
    if len(keys) < len(inputs) or len(names) < len(Template(prompt).names):
        raise ProgramError(run.lineno, "two inputs have names that differ only in case or punctuation")
    if unknown := [name for key, name in names.items() if key not in keys]:
        raise ProgramError(1, f"the prompt has {_listed(unknown)}, which `run` does not take")
    # A person who takes a part over is told the row's values by the prompt.
    if unsaid := [each.name for each in inputs if input_key(each.name) not in names]:
        prompt += " ({})".format(", ".join(f"{literal(name)}: {{{name}}}" for name in unsaid))
    return prompt, inputs


def _parameters(run: ast.FunctionDef) -> Iterator[tuple[ast.arg, bool]]:
    given = run.args
    if given.vararg or given.kwarg or given.posonlyargs:
        raise ProgramError(run.lineno, "each input of `run` needs a name of its own")
    first_with_default = len(given.args) - len(given.defaults)
    yield from ((parameter, place >= first_with_default) for place, parameter in enumerate(given.args))
    yield from ((each, default is not None) for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True))


def _input(parameter: ast.arg, has_default: bool, names: Mapping[str, str]) -> Input:
    written = ast.unparse(parameter.annotation) if parameter.annotation else "str"
    kind = written.removesuffix(" | None") if has_default else written
    if kind not in get_args(InputType):
        raise ProgramError(parameter.lineno, f"the input `{parameter.arg}` must be str, int, Decimal, bool or date")
    key = input_key(parameter.arg)
    return Input(names.get(key, key), parameter.arg, cast(InputType, kind), has_default)


def _results(tree: ast.Module) -> tuple[tuple[str, str], ...]:
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name("RESULTS")]) | ast.AnnAssign(target=ast.Name("RESULTS")):
                return _declared(statement.value, statement.lineno)
    return ()


def _declared(value: ast.expr | None, line: int) -> tuple[tuple[str, str], ...]:
    advice = f"RESULTS gives each result's name and its type, which is one of {', '.join(RESULT_SCHEMAS)}"
    if not isinstance(value, ast.Dict):
        raise ProgramError(line, advice)
    results = tuple((_fixed(name), _fixed(kind)) for name, kind in zip(value.keys, value.values, strict=True))
    if not all(0 < len(name) <= MAX_NAME_CHARS and kind in RESULT_SCHEMAS for name, kind in results):
        raise ProgramError(line, advice)
    if len(results) > MAX_RESULTS or len({column_key(name) for name, _ in results}) < len(results):
        raise ProgramError(line, f"RESULTS may have {MAX_RESULTS} names at most, and none twice")
    return results


def _calls_in(node: ast.AST, repeats: bool) -> Iterator[tuple[ast.Call, bool]]:
    """Each call, and whether one run may reach it more than once."""
    if isinstance(node, ast.Call):
        yield node, repeats
    is_loop = isinstance(node, ast.For | ast.While | ast.ListComp | ast.GeneratorExp | ast.Lambda)
    is_helper = isinstance(node, ast.FunctionDef) and node.name != "run"
    for child in ast.iter_child_nodes(node):
        yield from _calls_in(child, repeats or is_loop or is_helper)


def _returns_a_decision(node: ast.AST) -> bool:
    return isinstance(node, ast.Return) and isinstance(node.value, ast.Call) and _name_of(node.value) == "decide"


def _name_of(call: ast.Call) -> str:
    return call.func.id if isinstance(call.func, ast.Name) else ""


def _commit(call: ast.Call, repeats: bool) -> CommitCall:
    given = dict(zip(("kind", "locator"), call.args, strict=False)) | {each.arg: each.value for each in call.keywords}
    if not (kind := _fixed(given.get("kind"))):
        raise ProgramError(call.lineno, 'a commit\'s kind is written out, as in commit("save", …)')
    control = given.get("locator")
    while isinstance(control, ast.Call) and isinstance(control.func, ast.Attribute):
        control = control.func.value
    words = _fixed(control.args[0]) if isinstance(control, ast.Call) and control.args else ""
    facts = tuple(name for name in ("amount", "recipient", "text") if name in given)
    return CommitCall(call.lineno, kind, words, facts, repeats)


def _fixed(node: ast.AST | None) -> str:
    return storable_text(node.value) if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _texts_in(tree: ast.Module) -> Iterator[str]:
    return filter(None, map(_fixed, ast.walk(tree)))


def _listed(names: list[str]) -> str:
    return ", ".join(f"{{{name[:60]}}}" for name in names[:10])
