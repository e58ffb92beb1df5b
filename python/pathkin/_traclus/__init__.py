"""TRACLUS: the stretches that paths share."""

from pathkin._traclus.corridors import Corridors, traclus
from pathkin._traclus.stages import EntropyCurve, Segments, partition, segment_distance

__all__ = ["Corridors", "EntropyCurve", "Segments", "partition", "segment_distance", "traclus"]
