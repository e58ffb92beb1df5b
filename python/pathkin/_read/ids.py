"""Making sure that ids tell paths apart, above all where their column was guessed."""

import re
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from pathkin import _core
from pathkin._read.columns import Options
from pathkin._read.labels import Joined, Labels
from pathkin._read.notice import option
from pathkin._read.rows import Rows, SharedId

# These two look through all ids at once, each between two zero bytes.
_ROUNDED_ID = re.compile(r"\0([0-9][.,][0-9]+[eE]\+[0-9]{2})\0")
_TOTALS = re.compile(r"\0(?i:((?:grand )?totals?))\0")
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")
_NO_BREAK_SPACE = re.compile("[\xa0\u202f]")


def as_one_type(parts: list[Rows]) -> list[Rows]:
    """The 7 of one file is the 7.0 of one that had a gap, and the "7" of one that also has "a"."""
    kinds = {type(id) for rows in parts for id in rows.ids.values}
    if float in kinds and kinds & {int, str}:
        parts = [rows.renamed(_whole) for rows in parts]
    is_mixed = str in kinds and kinds & {int, float}
    return [rows.renamed(str) for rows in parts] if is_mixed else parts


def _whole(id: Any) -> Any:
    return int(id) if type(id) is float and id.is_integer() and abs(id) < 2**53 else id


def as_spelled(rows: Rows) -> Rows:
    """Spell joined ids as `a/b`, and merge ids that differ only by a no-break space."""
    kinds = set(map(type, rows.ids.values))
    if kinds <= {int, float}:
        return rows
    if Joined in kinds or SharedId in kinds:
        joined = {id for id in rows.ids.values if isinstance(id, Joined)}
        clash = len(set(map(str, joined))) < len(joined)
        rows = rows.renamed(lambda id: id.spelled(clash) if isinstance(id, Joined) else id)
    texts = [id for id in rows.ids.values if isinstance(id, str)]
    if not _NO_BREAK_SPACE.search("".join(texts)):
        return rows
    spellings: dict[str, str] = {id: id for id in texts}
    twins = {}
    for id in filter(_NO_BREAK_SPACE.search, texts):
        plain = with_plain_spaces(id)
        twins[id] = spellings.get(_NO_BREAK_SPACE.sub(" ", id)) or spellings.setdefault(plain, id)
    return rows.renamed(lambda id: twins.get(id, id))


def with_plain_spaces(id: str) -> str:
    """The id as it would be had it no no-break space."""
    plain, count = _NO_BREAK_SPACE.subn(" ", id)
    return "/".join(part.strip() for part in plain.split("/")) if count else id


def refuse_damaged_ids(ids: Sequence[Any], options: Options) -> None:
    """Refuse a guessed id column that shows a spreadsheet's work."""
    if options.id is not None or set(map(type, ids)) == {int}:
        return
    texts = "\0".join(["", *(id for id in ids if isinstance(id, str)), ""])
    floats = (id for id in ids if isinstance(id, float) and abs(id) >= 2**53)
    rounded = found[1] if (found := _ROUNDED_ID.search(texts)) else next(floats, None)
    if total := _TOTALS.search(texts):
        problem = f"{total[1]!r} looks like a row of totals: remove it"
    elif rounded:
        problem = (
            f"{rounded!r} was rounded to a float, which may have merged paths: save ids as text"
        )
    else:
        return
    raise ValueError(f"the id {problem}, or accept it with {option('id')}")


def refuse_row_numbers(rows: Rows) -> None:
    """Refuse a guessed id that no two rows share."""
    count, name = rows.ids.row_count, rows.roles.get("id")
    if name and count > 1 and len(rows.ids.values) >= count == len(rows.ids.in_order()):
        refuse_guess(rows, f"{name} differs in every row, like a row number")


def refuse_rivals(rows: Rows) -> None:
    """Refuse a guessed id, or the lack of one, if another column splits its paths."""
    name = rows.roles.get("id")
    for other, rival in rows.rivals.items():
        has_label = ~rival.missing()
        if _splits_paths(rival.take(has_label), rows.ids.take(has_label)):
            if name:
                refuse_guess(rows, f"rows with one {name} have more than one {other!r}")
            refuse_guess(rows, f"no column has a usual name for an id, but {other!r} could be one")


def refuse_guess(rows: Rows, doubt: str) -> NoReturn:
    """Ask for the id."""
    place = f"{rows.files.values[0]}: " if rows.files and len(rows.files.values) == 1 else ""
    raise ValueError(
        f"{place}{doubt}: name the paths' column with {option('id')}, or several with id=[A, B] "
        f"(--id A --id B), or read one path with id=False (--no-id){_core.listing(rows.columns)}"
    )


def refuse_clashing_files(rows: Rows) -> None:
    """An id may go on in another file, but files that each count from 1 must not be mixed up."""
    if rows.files is None or len(files := rows.files.values) < 2:
        return
    stays = rows.ids.paired(rows.files)
    ids, owners = np.divmod(stays.values, len(files))
    if (np.diff(ids) > 0).all():
        return
    start, end = np.full(len(ids), np.inf), np.full(len(ids), -np.inf)
    np.minimum.at(start, stays.codes, -np.inf if rows.times is None else rows.times)
    np.maximum.at(end, stays.codes, np.inf if rows.times is None else rows.times)
    order = np.lexsort((start, ids))
    earlier, later = order[:-1], order[1:]
    overlap = (start[later] < end[earlier]) | (start[later] == start[earlier])
    clashes = (ids[earlier] == ids[later]) & overlap
    if clashes.any():
        a, b = earlier[clashes.argmax()], later[clashes.argmax()]
        raise ValueError(
            f"the id {rows.ids.values[ids[a]]!r} is in both {files[owners[a]]} and "
            f"{files[owners[b]]}, and no times show that one goes on from the other: keep them "
            "apart with per_file=True (--per-file), or join them with per_file=False (--join-files)"
        )


def _splits_paths(rival: Labels, ids: Labels) -> bool:
    """Whether `rival` labels groups of rows, and changes within a path."""
    if rival.along(ids) is not None:
        return False
    if np.count_nonzero(np.bincount(rival.heads)) > 0.75 * rival.row_count:
        return False
    return not any(_FRACTION.fullmatch(str(value)) for value in rival.values)
