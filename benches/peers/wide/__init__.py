"""Every public function, at three sizes, through each interface. `bench_wide.py` runs it."""
