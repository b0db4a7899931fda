"""ShareGPT's conversations and tau-bench's trajectories, which are `messages` under other names."""

from collections.abc import Iterator, Mapping

from judgekit.formats.cells import as_list
from judgekit.formats.rows import Dialect
from judgekit.formats.sheets import Row

_OTHER_TEXTS = {"messages", "prompt", "question", "instruction", "input", "response"}


def _under(key: str, name: str) -> Dialect:
    def fits(row: Row) -> bool:
        """People's own files may have a column of that name, beside their prompts."""
        listed = as_list(row[key])
        holds_messages = isinstance(listed, list) and bool(listed) and isinstance(listed[0], Mapping)
        return holds_messages and not row.keys() & _OTHER_TEXTS

    def convert(row: Row) -> Iterator[Row]:
        yield {"messages" if column == key else column: value for column, value in row.items()}

    return Dialect(name, frozenset([key]), convert, fits=fits)


conversations = _under("conversations", "ShareGPT")
trajectories = _under("traj", "tau-bench")
