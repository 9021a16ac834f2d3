"""RESULTS.md."""

from collections.abc import Iterable, Sequence

from cr.evaluate.report.differences import difference_table
from cr.evaluate.report.notes import SYNTHETIC, alignment_notes, general_notes
from cr.evaluate.report.section import Section
from cr.evaluate.tables import condition_tables, escape_markdown, markdown_table


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)


def markdown(
    sections: Sequence[Section], key: Sequence[tuple[str, str]], command: str | None, leading: Sequence[str] = ()
) -> str:
    """`key` holds names and what they mean. `leading` blocks of Markdown come before the sections."""
    blocks = ["# Results"]
    if any(section.synthetic for section in sections):
        blocks.append(f"**{SYNTHETIC}**")
    if command:
        blocks += ["Made by:", "\n".join(f"    {line}" for line in command.splitlines())]
    blocks += [_list(general_notes(sections)), *leading]
    for section in sections:
        blocks.append(f"## {escape_markdown(section.title)}{' (synthetic talker)' * section.synthetic}")
        overall, *by_snr = map(markdown_table, condition_tables(section.systems))
        blocks += [overall, _list(alignment_notes(section)), *by_snr]
        if table := difference_table(section):
            blocks += ["Paired tests:", markdown_table(table)]
    blocks += ["Key to the names:", _list(f"{name}: {meaning}" for name, meaning in key)]
    return "\n\n".join(filter(None, blocks)) + "\n"
