"""What the log holds in place of values that it must not keep alive.

A file that the log referred to would stay open and unflushed, and change what the grader reads.
"""

from __future__ import annotations

import types
from dataclasses import dataclass
from typing import Any

PLAIN = (str, bytes, int, float, list, tuple, dict, set, frozenset, range, type)
CODE = (types.FunctionType, types.BuiltinFunctionType, types.ModuleType)
HARMLESS_MODULES = frozenset(
    {"pathlib", "re", "datetime", "decimal", "fractions", "collections", "types", "posix", "os"}
)
ARRAY_LIMIT = 200
VIEWS: tuple[Any, ...] = (type({}.keys()), type({}.values()), type({}.items()))


@dataclass(frozen=True)
class Opaque:
    """A value of which only the type's name is known."""

    kind: str


UNKNOWN = Opaque("unknown")


@dataclass(frozen=True)
class Caught:
    """An exception that the grader handled."""

    kind: str
    message: str
    line: int
    """Where it left the code that the handler guards."""
    raised_at: int
    """The innermost line of the grader that it passed through."""
    path: Any = None
    status: Any = None
    output: Any = None


def can_keep(kind: type, grader_module: str) -> bool:
    if hasattr(kind, "__del__") or hasattr(kind, "__next__"):
        return False
    if issubclass(kind, (*PLAIN, *CODE, *VIEWS)) or kind.__name__ == "CompletedProcess":
        return True
    module = str(kind.__module__).partition(".")[0]
    is_own = kind.__module__ == grader_module and module != "builtins"
    return module in HARMLESS_MODULES or (is_own and not issubclass(kind, BaseException))


def stand_in(value: Any) -> Any:
    kind = type(value)
    if kind.__module__ == "numpy" and getattr(value, "shape", None) == ():
        return value.item()
    is_array = kind.__name__ in ("ndarray", "Series")
    if is_array and kind.__module__.startswith(("numpy", "pandas")) and value.size <= ARRAY_LIMIT:
        return value.tolist()
    return Opaque(kind.__name__)


def describe_exception(error: BaseException, filename: str) -> Caught:
    lines = []
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == filename:
            lines.append(entry.tb_lineno)
        entry = entry.tb_next
    code = getattr(type(error).__str__, "__code__", None)
    if code and code.co_filename == filename:  # the grader's own __str__ may have effects
        message = " ".join(each for each in error.args if isinstance(each, str))
    else:
        try:
            message = str(error)
        except Exception:
            message = ""
    if isinstance(error, SyntaxError) and error.text:
        message = f"{error.msg} on line {error.lineno}, `{error.text.strip()[:60]}`"
    from_process = type(error).__module__ == "subprocess"
    return Caught(
        type(error).__name__,
        message[:1000],
        lines[0] if lines else 0,
        lines[-1] if lines else 0,
        error.filename if isinstance(error, FileNotFoundError) else None,
        vars(error).get("returncode") if from_process else None,
        (vars(error).get("stderr") or vars(error).get("output")) if from_process else None,
    )
