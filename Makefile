PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Cargo picks its own number of jobs.
unexport MAKEFLAGS MFLAGS

.PHONY: build demo test test-rust test-python lint lint-rust docs bench pdal

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

# One stamp for each dependency group in pyproject.toml.
.PRECIOUS: $(VENV)/%.installed
$(VENV)/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --group $*
	touch $@

build: $(VENV)/build.installed
	PIP_QUIET=1 VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --quiet --extras all

demo: build
	$(BIN)/python examples/demo.py demo

test: test-rust test-python

# With --jobs, the Python tests run while the Rust ones compile. Two pips must never run at once.
test-rust $(VENV)/test.installed: | build
$(VENV)/lint.installed: | $(VENV)/test.installed

# Light optimisation of the crate saves more in compiling than it costs in the tests. The libraries
# keep their settings, so their builds are shared with the wheel.
test-rust:
	cargo test --release --workspace \
		--config profile.release.package.pathkin.opt-level=1 \
		--config profile.release.package.pathkin.codegen-units=1

test-python: $(VENV)/test.installed
	$(BIN)/pytest -q -rfEs

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --all-features -- -D warnings

lint: lint-rust $(VENV)/lint.installed
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest pathkin._core --allowlist tests/stubtest-allowlist.txt

docs: $(VENV)/docs.installed
	$(BIN)/zensical build --strict --clean
	@echo "To read and search it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory site"

# The peers pin old versions of NumPy, so they get an environment of their own.
bench:
	$(MAKE) VENV=.venv-peers .venv-peers/peers.installed build
	-$(MAKE) pdal
	.venv-peers/bin/python benches/peers $(ONLY)

# PDAL is not on PyPI. The tests and benchmarks that need it are skipped where it is missing.
export PATH := $(PATH):$(CURDIR)/.venv-pdal/bin
pdal:
	command -v pdal || micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-pdal" --channel conda-forge libpdal-core
