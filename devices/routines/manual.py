"""The manual from which a model or a person writes a routine. The library's part is made from its own docstrings."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Template

from devices.routines import sandbox
from devices.routines.program import MAX_SOURCE_BYTES


@cache
def manual() -> str:
    return Template(Path(__file__).with_name("manual.md").read_text(encoding="utf-8")).substitute(
        library="\n".join(_entries(ast.parse(sandbox.LIBRARY).body)),
        source=MAX_SOURCE_BYTES // 1024,
        compute=sandbox.COMPUTE_S,
        total=sandbox.TOTAL_COMPUTE_S,
        memory=sandbox.MEMORY_BYTES // 1024**2,
        calls=f"{sandbox.MAX_CALLS:,}",
        result=sandbox.MAX_RESULT_BYTES // 1024,
    )


def _entries(body: list[ast.stmt], prefix: str = "") -> Iterator[str]:
    """A line for each public function. The methods of a locator follow `find`, which makes one."""
    for node in body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            returns = ast.unparse(node.returns or ast.Constant(None))
            signature = f"{prefix}{node.name}({ast.unparse(node.args).removeprefix('self').lstrip(', ')})"
            signature += "" if returns in ("None", "NoReturn") else f" -> {returns}"
            plain = re.sub(r"'(Locator|list\[Locator\])'", r"\1", signature).replace("_Date", "date")
            yield f"- `{plain}`: {' '.join((ast.get_docstring(node) or '').split())}"
            if node.name == "find":
                yield from _entries(next(each for each in body if isinstance(each, ast.ClassDef)).body, ".")


if __name__ == "__main__":
    sys.stdout.write(f"# The routine library\n\n{manual()}")  # for docs/reference/routine-library.md
