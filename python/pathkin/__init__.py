"""Trajectory similarity and clustering on SIMD lanes and all cores."""

from pathkin._core import VERSION as __version__
from pathkin._core import simd_levels
from pathkin._io.files import read
from pathkin._trajectories import Trajectories
from pathkin._trajectory import Trajectory
from pathkin._transform import resample, symbolize

__all__ = [
    "Trajectories",
    "Trajectory",
    "__version__",
    "read",
    "resample",
    "simd_levels",
    "symbolize",
]
