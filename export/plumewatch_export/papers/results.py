"""What an experiment reports."""

import textwrap
from dataclasses import dataclass


@dataclass(frozen=True)
class Results:
    title: str
    protocol: str
    columns: list[str]
    rows: dict[str, list[float]]
    """Fractions, shown as percentages."""

    def __str__(self) -> str:
        """A Markdown table that also reads well in a terminal."""
        lines = [["%", *self.columns]]
        lines += [[name, *(f"{100 * value:.1f}" for value in values)] for name, values in self.rows.items()]
        first, *widths = (max(4, *map(len, column)) for column in zip(*lines, strict=True))
        lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
        table = "\n".join(
            "| " + " | ".join([name.ljust(first), *map(str.rjust, cells, widths)]) + " |"
            for name, *cells in lines
        )
        return f"## {self.title}\n\n{textwrap.fill(self.protocol, 100)}\n\n{table}\n"
