"""A log that is larger than memory, brought into order by mover on disk.

Each portion of the files is sorted by mover and written to a scratch file. A part, which is all the
fixes of some consecutive movers, is then one stretch from each portion.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pathkin._arrays import Indices
from pathkin._read import ids
from pathkin._read.archives import unpacked
from pathkin._read.columns import Options
from pathkin._read.files import absolute, concatenate, read_portions
from pathkin._read.finish import Found, in_path_order, name_paths, placed, with_positions
from pathkin._read.labels import Labels, run_starts
from pathkin._read.notice import Notice, option, summary
from pathkin._read.roster import Roster
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.space import settled
from pathkin._scratch import Scratch
from pathkin._wording import notify

# A log may start with one fix of every mover, but no fleet is this large.
_MOST_SINGLE_FIXES = 1_000_000


class SortedLog:
    """The same paths, ids and attributes that `read_files` finds, a part at a time.

    Args:
        options: Its `portion` is the number of fixes to hold at once.
        longest: The most fixes that one mover may have.
    """

    def __init__(self, options: Options, per_file: bool | None, longest: int) -> None:
        self._options, self._per_file, self._longest = options, per_file, longest
        # A fix is its coordinates, and then its time or else its number in the sequence.
        self._fixes = Scratch()
        # A run is a mover, a file, and the row of `_fixes` before which its fixes from there end.
        self._runs = Scratch()
        self._portion_ends = [0]
        self._sizes = np.zeros(0, np.int64)
        self._roster = Roster()
        self._files: dict[str, int] = {}
        # What all portions have in common, with their notices. It has no fixes.
        self._about: Rows | None = None
        self._has_sequence = self._is_checked = False
        self.span = np.array([np.inf, -np.inf])

    @property
    def fix_count(self) -> int:
        return len(self._fixes)

    @property
    def zone(self) -> str | None:
        return self._about.zone if self._about and self._about.times is not None else None

    def read(self, files: list[str], advance: Callable[[int], object]) -> None:
        """Go through the files once. `advance` is told of each portion's number of rows."""
        empty: list[NoPoints] = []
        with unpacked(files) as members:
            for rows in read_portions(members, self._options, bool(self._per_file), empty):
                advance(rows.ids.row_count)
                try:
                    self._add(rows)
                except NoPoints as error:
                    empty.append(NoPoints(str(error), rows.ids.row_count))
                del rows  # The next portion needs its room.
        if self._about is None:
            raise empty[0]
        self._refuse_row_numbers()
        notices = self._about.notices
        notices[Notice.ROW] += sum(error.rows for error in empty)
        notices[Notice.FILE] = len(members) - len(self._files)
        notices[Notice.PATH] += self._roster.unplaced
        found, columns = self._roster.movers()
        movers = replace(self._about, ids=Labels(found, np.arange(len(found))))
        movers = ids.as_spelled(*ids.as_one_type([movers]))
        if movers.columns and "id" in movers.roles:
            ids.refuse_damaged_ids(movers.ids.values, self._options)
        self.ids, self.attributes = name_paths(movers.ids.each(), columns, notices)
        self.inputs, self._roster = absolute(files), Roster()

    def _add(self, rows: Rows) -> None:
        rows = settled(rows, self._options, self._about.geographic if self._about else None)
        slots = self._roster.enter(rows)
        rows = with_positions(rows)
        if rows.columns:
            self._roster.refuse_rivals(rows, slots)
        assert rows.files is not None
        count, nothing = rows.ids.row_count, np.empty(0)
        about = replace(
            rows,
            ids=Labels.of_runs([0], [count]),
            axes=[nothing] * len(rows.axes),
            times=None if rows.times is None else nothing,
            sequence=None,
            attributes={},
            rivals={},
            files=Labels.of_runs(rows.files.values[:1], [count]),
        )
        self._about = concatenate([self._about, about] if self._about else [about])
        self._has_sequence |= rows.sequence is not None
        if rows.times is not None:
            self.span = np.array(
                [min(self.span[0], rows.times.min()), max(self.span[1], rows.times.max())]
            )
        self._store(rows, rows.files, self._roster.number(rows.ids, slots))
        if self.fix_count >= _MOST_SINGLE_FIXES:
            self._refuse_row_numbers()

    def _refuse_row_numbers(self) -> None:
        assert self._about is not None
        if self._about.columns and len(self._roster) == (count := self.fix_count):
            ids.refuse_row_numbers(replace(self._about, ids=Labels.of_numbers(np.arange(count))))

    def _store(self, rows: Rows, files: Labels, numbers: Indices) -> None:
        present, ranks = np.unique(numbers, return_inverse=True)
        # NumPy sorts small integers by their digits, in linear time.
        ranks = ranks.astype(np.min_scalar_type(len(present)))[rows.ids.codes]
        order = np.argsort(ranks, kind="stable")
        places = np.zeros(
            len(files.values), np.min_scalar_type(len(self._files) + len(files.values))
        )
        for code in files.in_order().tolist():
            places[code] = self._files.setdefault(files.values[code], len(self._files))
        ranks, sources = ranks[order], places[files.codes][order]
        starts = np.union1d(run_starts(ranks), run_starts(sources))
        movers, ends = present[ranks[starts]], np.append(starts[1:], len(order))

        self._sizes = np.pad(self._sizes, (0, len(self._roster) - len(self._sizes)))
        np.add.at(self._sizes, movers, ends - starts)
        if self._sizes.max() > self._longest:
            id = self._roster.id_of(int(self._sizes.argmax()))
            raise MemoryError(
                f"the id {str(id)!r} has over {self._longest:,} fixes, and those of one mover must "
                f"fit in memory: {self._advice(rows)}"
            )
        self._runs.append(np.column_stack([movers, sources[starts], ends + len(self._fixes)]))
        self._portion_ends.append(len(self._runs))
        last = rows.sequence if rows.times is None else rows.times
        fixes = np.column_stack([*rows.axes, np.arange(len(order)) if last is None else last])
        self._fixes.append(fixes.take(order, axis=0))

    def _advice(self, rows: Rows) -> str:
        if "id" not in rows.roles:
            return f"if it is several, name the column that tells them apart with {option('id')}"
        if self._per_file or len(self._files) == 1:
            return "divide the file by time, and read the pieces with per_file=True (--per-file)"
        return (
            "read fewer files at a time, or make each file's share of it a path with "
            "per_file=True (--per-file)"
        )

    def parts(self) -> Iterator[tuple[int, Found]]:
        """Some whole movers at a time, each with the number of its first.

        The first time through, it makes the checks that need whole paths and gives the warning.
        """
        assert self._about is not None
        firsts = batch_starts(self._sizes, self._options.portion or self.fix_count)
        # For each portion and each part, the first run and the first fix.
        runs, fixes = np.zeros((2, len(self._portion_ends) - 1, len(firsts)), np.int64)
        for at, (start, stop) in enumerate(pairwise(self._portion_ends)):
            movers, _, ends = self._runs.read(start, stop).T
            own = np.searchsorted(movers, firsts)
            runs[at], fixes[at] = start + own, np.append(fixes[at - 1, -1] if at else 0, ends)[own]
        notices = Counter(self._about.notices)
        for at, movers in enumerate(pairwise(firsts.tolist())):
            yield (
                movers[0],
                self._part(slice(*movers), runs[:, at : at + 2], fixes[:, at : at + 2], notices),
            )
        if not self._is_checked and (message := summary(notices)):
            notify(message)
        self._is_checked = True

    def _part(
        self, movers: slice, runs: Indices, fixes: Indices, notices: Counter[Notice]
    ) -> Found:
        assert self._about is not None
        numbers, sources, ends = self._runs.read(*runs.T).T
        lengths, counts = np.diff(ends, prepend=0), np.diff(runs).ravel()
        openers = (np.cumsum(counts) - counts)[counts > 0]
        lengths[openers] = ends[openers] - fixes[counts > 0, 0]
        *axes, last = np.ascontiguousarray(self._fixes.read(*fixes.T).T)
        is_timed = self._about.times is not None
        rows = replace(
            self._about,
            ids=Labels(self.ids[movers].tolist(), numbers - movers.start, lengths),
            axes=axes,
            times=last if is_timed else None,
            sequence=last if self._has_sequence and not is_timed else None,
            files=Labels(list(self._files), sources, lengths),
            notices=notices,
        )
        if self._per_file is None and not self._is_checked:
            ids.refuse_clashing_files(rows)
        rows, reference = placed(in_path_order(rows, self._options, len(self.ids)), self._options)
        attributes = {name: column[movers] for name, column in self.attributes.items()}
        return Found(rows, self.ids[movers], reference, attributes, self.inputs)

    def close(self) -> None:
        """Give the disk space back."""
        self._fixes.close()
        self._runs.close()


def batch_starts(sizes: Indices, most: int) -> Indices:
    """Where each batch of consecutive items starts, and where the last ends.

    The sizes in a batch add up to `most` or less, unless it is one item.
    """
    totals, starts = np.append(0, np.cumsum(sizes)), [0]
    while (start := starts[-1]) < len(sizes):
        stop = int(np.searchsorted(totals, totals[start] + most, "right")) - 1
        starts.append(max(stop, start + 1))
    return np.array(starts)
