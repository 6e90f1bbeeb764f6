"""The YAML at the top of a task file."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from recipes.core.system.problems import BadInput

SIZE_LIMIT = 256 * 1024
NESTING_LIMIT = 40


def front_matter(lines: Sequence[str], path: Path) -> tuple[dict[str, yaml.Node], int] | None:
    """Its fields by lower-case name, and the index of the first line after it."""
    marks = (at for at, line in enumerate(lines) if line.rstrip() in ("---", "..."))
    first = next((at for at in marks if lines[at].startswith("-")), None)
    last = next(marks, None)
    if first is None or last is None or any(line.startswith("## ") for line in lines[:first]):
        return None
    text = "\n".join(lines[first + 1 : last])
    if len(text) > SIZE_LIMIT:
        raise BadInput(
            f"The front matter of {path} is larger than the limit of {SIZE_LIMIT // 1024} KB."
        )
    try:
        _refuse_deep(text, path)
        # Nodes, not values: an id such as 007 or `no` stays text, and no alias is expanded.
        top = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # a \U escape out of range
        mark = getattr(error, "problem_mark", None)
        where = f" on line {first + 2 + mark.line}" if mark else ""
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise BadInput(
            f"The front matter of {path} is not valid YAML{where}: {cause}.",
            "Put quotes around a value that has a colon, and indent with spaces.",
        ) from error
    if top is not None and not isinstance(top, yaml.MappingNode):
        raise BadInput(f"The front matter of {path} has no fields.", "Write them as `id: my_task`.")
    return fields_of(top), last + 1


def fields_of(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """A mapping's values by lower-case name."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value.lower(): value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def items_of(node: yaml.Node | None) -> list[yaml.Node]:
    """A list's items. A single value counts as a list of one."""
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return [node] if node and (fields_of(node) or text_of(node)) else []


def text_of(node: yaml.Node | None) -> str:
    """A plain value as text. Empty for null, a list or a mapping."""
    if not isinstance(node, yaml.ScalarNode) or (not node.style and node.value in ("null", "~")):
        return ""
    return str(node.value).encode(errors="replace").decode()


def _refuse_deep(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > NESTING_LIMIT:
            raise BadInput(
                f"The front matter of {path} nests past the limit of {NESTING_LIMIT} levels."
            )
