PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: build demo test lint bench bench-rust

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

# One stamp for each dependency group in pyproject.toml.
.PRECIOUS: $(VENV)/%.installed
$(VENV)/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --group $*
	touch $@

build: $(VENV)/build.installed
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --quiet --extras all

demo: build
	$(BIN)/python examples/demo.py demo

test: build $(VENV)/test.installed
	cargo test --release --workspace
	$(BIN)/pytest -q

lint: build $(VENV)/lint.installed $(VENV)/test.installed
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --all-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest pathkin._core --allowlist tests/stubtest-allowlist.txt

# The peers pin old versions of NumPy, so they get an environment of their own.
bench:
	$(MAKE) VENV=.venv-peers .venv-peers/peers.installed build
	.venv-peers/bin/python benches/peers $(ONLY)

bench-rust:
	cargo bench
