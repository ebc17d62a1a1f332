"""Printing figures as a Markdown table."""

from collections.abc import Mapping


def print_table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    lines = [[title, *columns]]
    lines += [[label, *(f"{row[name]:.3g}" if name in row else "" for name in columns)] for label, row in rows.items()]
    widths = [max(len(line[index]) for line in lines) for index in range(len(lines[0]))]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)), "|")
    print(flush=True)
