"""What a log takes of memory and disk, and so how it is to be read."""

import errno
import shutil
from dataclasses import dataclass
from numbers import Real

from pathkin import _core
from pathkin._read.sizes import estimate_fixes
from pathkin._scratch import is_in_memory, no_room, scratch_folder
from pathkin._wording import notify

# At the peak of reading and cutting, and of all that may follow if the whole log is in memory.
_BYTES_A_FIX, _BYTES_A_FIX_IN_ALL = 160, 250
# A portion takes this share of the memory. The rest is for movers, routes and libraries.
_PORTION_SHARE = 1 / 4
# Beyond the most, larger portions are no quicker.
_LEAST_PORTION, _MOST_PORTION = 1000, 8_000_000
_LEAST_MEMORY = 10**6
_SCRATCH_BYTES_A_FIX = 24


@dataclass(frozen=True)
class Budget:
    """About how many `fixes` some files hold, and the bytes of `memory` that there are for them."""

    fixes: int
    memory: int

    @classmethod
    def of(cls, files: list[str], memory: float | None) -> Budget:
        """`memory` is the user's limit. Whatever it is, no more is used than is free."""
        if memory is not None and not (isinstance(memory, Real) and memory >= _LEAST_MEMORY):
            raise ValueError(f"memory must be 1 MB or more, in bytes, not {memory!r}")
        _core.share_heaps()
        fixes, free = estimate_fixes(files), _core.free_memory()
        return cls(fixes, int(min(free, memory or free)))

    @property
    def holds_all(self) -> bool:
        """Whether the whole log can be in memory at once."""
        return self.fixes * _BYTES_A_FIX_IN_ALL <= self.memory

    @property
    def portion(self) -> int:
        """How many fixes to hold at a time."""
        fitting = int(self.memory * _PORTION_SHARE / _BYTES_A_FIX)
        return min(max(fitting, _LEAST_PORTION), _MOST_PORTION)

    def check_disk(self) -> None:
        """Refuse at once a log that is far from fitting in the scratch folder."""
        folder = scratch_folder()
        needed, free = self.fixes * _SCRATCH_BYTES_A_FIX, shutil.disk_usage(folder).free
        if needed > 2 * free:
            sizes = f"about {in_units(needed)} of disk, but {in_units(free)} is free"
            raise no_room(f"sorting the log takes {sizes}", errno.ENOSPC)
        if is_in_memory(folder) and not self.holds_all:
            notify(
                f"{folder} is held in memory, so the scratch files will take {in_units(needed)} "
                "or more of that: set TMPDIR to a folder on a disk"
            )


def longest_track() -> int:
    """The most fixes of one mover. Its track is cut whole, whatever the user's limit."""
    return _core.free_memory() // _BYTES_A_FIX


def in_units(size: int) -> str:
    """Such as "1.5 GB"."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
