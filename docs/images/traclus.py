"""Draw traclus.png: `python docs/images/traclus.py`."""

from pathlib import Path

import numpy as np
import pathkin as pk
from matplotlib.figure import Figure

random = np.random.default_rng(0)
x = np.linspace(0, 100, 60)
routes = [[x, 80 - 0.3 * x], [x, 20 + 12 * np.sin(x / 20)], [20 + 0.1 * x, 100 - x]]
lanes = np.repeat(np.transpose(routes, (0, 2, 1)), 30, axis=0) + random.normal(0, 1.5, (90, 1, 2))
lanes += random.normal(0, 0.5, lanes.shape)
walks = random.uniform(10, 90, (30, 1, 2)) + random.normal(0, 3, (30, 60, 2)).cumsum(axis=1)
paths = np.concatenate([lanes, walks])

figure = Figure(figsize=(9, 4), layout="constrained")
before, after = figure.subplots(1, 2)
pk.traclus(paths).plot(after)
before.plot(*paths.T, color="0.3", linewidth=0.4, alpha=0.5)
before.set_title(f"{len(paths)} paths", loc="left")
for ax in (before, after):
    ax.set(xlim=(-5, 105), ylim=(-5, 105))
    ax.set_aspect("equal", adjustable="box")
    ax.set_axis_off()
figure.savefig(Path(__file__).with_suffix(".png"), dpi=70)
