"""Run `python benches/peers [NAME ...]`: every `bench_NAME.py` here, or the named ones."""

import importlib
import os
import sys
from pathlib import Path

import pathkin as pk
from harness import CORES, DATA

names = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"no benchmark named {', '.join(unknown)}: choose from {', '.join(names)}")
if not DATA.is_dir() and sys.argv[1:] != ["wide"]:
    sys.exit(f"the benchmarks need the public data sets, which are not at {DATA}: set PATHKIN_DATA")

simd = os.environ.get("PATHKIN_SIMD", pk.simd_levels()[0])
print(f"pathkin {pk.__version__}, {CORES} cores, {simd}")
for name in sys.argv[1:] or names:
    importlib.import_module(f"bench_{name}").run()
