"""Pictures. Importing this package loads matplotlib, so the facade does it on first use."""

from pathkin._extras import require

require("matplotlib", "plot")
