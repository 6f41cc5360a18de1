"""A unified diff that `git apply` and `patch -p1` take."""

import re
from collections.abc import Iterator

from inkstand.core.base.diff import Hunk, hunks
from inkstand.core.base.i18n import _
from inkstand.core.paper.export.exporter import Job

_CONTEXT = 3


def render(job: Job) -> bytes:
    if job.notes:
        job.remark(_("A patch has no place for notes."))
    lines: list[str] = []
    for name in dict.fromkeys([*job.before.parts, *job.after.parts]):
        old, new = (document.parts.get(name) for document in (job.before, job.after))
        sides = [re.findall(r"[^\n]*\n|[^\n]+", part.source) if part else [] for part in (old, new)]
        if sides[0] != sides[1]:
            # The tab ends a name that has spaces in it.
            lines += [
                f"--- a/{name}\t\n" if old else "--- /dev/null\n",
                f"+++ b/{name}\t\n" if new else "+++ /dev/null\n",
            ]
            lines += _file_lines(*sides)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    ).encode()


def _file_lines(old: list[str], new: list[str]) -> Iterator[str]:
    groups: list[list[Hunk]] = []
    for hunk in hunks(old, new):
        if not groups or hunk.old_start - groups[-1][-1].old_end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    for group in groups:
        above, below = min(group[0].old_start, _CONTEXT), min(len(old) - group[-1].old_end, _CONTEXT)
        at, end = group[0].old_start - above, group[-1].old_end + below
        yield f"@@ -{_range(at, end)} +{_range(group[0].new_start - above, group[-1].new_end + below)} @@\n"
        for hunk in group:
            yield from (f" {line}" for line in old[at : hunk.old_start])
            yield from (f"-{line}" for line in old[hunk.old_start : hunk.old_end])
            yield from (f"+{line}" for line in new[hunk.new_start : hunk.new_end])
            at = hunk.old_end
        yield from (f" {line}" for line in old[at:end])


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
