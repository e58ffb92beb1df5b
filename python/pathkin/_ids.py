"""The labels that tell paths apart."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, first_value


class naming_paths:
    """A context that adds the id to an error in which the core names a path by its position."""

    def __init__(self, ids: AnyArray | None) -> None:
        self._ids = ids

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and self._ids is not None and hasattr(error, "path_fault"):
            index, fault = error.path_fault
            if (id := first_value(self._ids[index:])) != index:
                error.args = (f"path {index} (id {id!r}){fault}",)


def share_an_id(ids: AnyArray) -> bool:
    """Whether some paths would be read back as one from a table of their points."""
    return len(set(map(str, ids.tolist()))) < len(ids)


def as_ids(ids: Iterable[Any]) -> AnyArray:
    if isinstance(ids, range):
        array: AnyArray = np.arange(ids.start, ids.stop, ids.step)
    elif isinstance(ids, np.ndarray) and ids.ndim == 1:
        array = ids.copy()
    else:
        # NumPy's own guess would turn mixed labels into text, and huge integers into floats.
        array = np.fromiter(ids, object)
        whole = all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, array)))
        if whole and array.min(initial=0) >= -(2**63) and array.max(initial=0) < 2**63:
            array = array.astype(np.int64)
    array.flags.writeable = False
    return array
