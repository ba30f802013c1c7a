PYTHON ?= python3
PRESET ?= demo
CORES ?= all
WITHOUT ?=
ARGS ?=
PROFILE ?=
PART ?=
ITEMS ?=
WHOLE_DEMO ?=
PYTEST_ARGS ?=
TORCH_INDEX ?=

VENV := .venv
READY := $(VENV)/.installed
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
SNAKEMAKE = $(VENV)/bin/snakemake --cores $(CORES) $(ARGS)
UNLOCK = $(VENV)/bin/python -m knowclust.experiments.locks Snakefile
CONFIG = --config preset=$(PRESET) $(if $(WITHOUT),without="$(WITHOUT)")
PART_CONFIG = --configfile config/parts/$(PART).yaml --config preset=thesis $(if $(WITHOUT),without="$(WITHOUT)") \
	$(addprefix starts=,$(wildcard data/starts/thesis))

.PHONY: run part download estimate test test-slow test-slurm test-conda lint docs record store-starts figures setup pins

run: $(READY)
	@$(UNLOCK)
	$(SNAKEMAKE) $(if $(PROFILE),--profile profiles/$(PROFILE)) --keep-going --rerun-incomplete $(CONFIG)
	@echo "The report is results/$(PRESET)/report.html"

# Runs and records one part of `thesis`, from the stored starts if there are any.
part: $(READY)
	@test -f config/parts/$(PART).yaml || { echo "PART must be one of: $(basename $(notdir $(wildcard config/parts/*.yaml)))"; exit 2; }
	@$(UNLOCK)
	$(SNAKEMAKE) $(if $(PROFILE),--profile profiles/$(PROFILE)) --keep-going --rerun-incomplete $(PART_CONFIG) -- statistics
	$(SNAKEMAKE) --nolock --forcerun record $(PART_CONFIG) -- record

download: $(READY)
	@$(UNLOCK)
	$(SNAKEMAKE) --keep-going --rerun-incomplete $(CONFIG) -- download

estimate: $(READY)
	@$(SNAKEMAKE) --nolock --quiet all --forcerun estimate $(CONFIG) -- estimate

test: lint docs
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest --numprocesses 2 --dist loadgroup $(PYTEST_ARGS)

test-slow: $(READY)
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest --numprocesses 2 --dist loadgroup -m slow $(PYTEST_ARGS)

# Needs root, and Debian's slurm-wlm, munge and iproute2.
test-slurm: $(READY)
	KNOWCLUST_SLURM_WHOLE_DEMO=$(WHOLE_DEMO) $(VENV)/bin/pytest -m slurm -rs tests/slurm

# Needs conda 24.7.1 or newer.
test-conda: $(READY)
	$(VENV)/bin/pytest -m conda -rs tests/pipeline/test_environments.py

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo

# Warnings are errors. Stale reference pages would be warnings too, so they are made anew.
docs: $(READY)
	rm -rf docs/reference/generated
	$(VENV)/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . build/site
	@echo "The manual is build/site/index.html"

# Without the lock, so that finished runs can be recorded while the rest go on.
record: $(READY)
	$(SNAKEMAKE) --nolock --forcerun record $(CONFIG) -- record

store-starts: $(READY)
	$(SNAKEMAKE) --nolock --forcerun store_starts $(CONFIG) -- store_starts

figures: $(READY)
	$(SNAKEMAKE) --nolock --forcerun figures $(if $(ITEMS),--config items="$(ITEMS)") -- figures

setup: $(READY)

# Pins what is installed. To try a newer release, install it with pip first.
pins:
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	$(VENV)/bin/python envs/pin.py

$(READY): pyproject.toml envs/constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "knowclust needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(if $(TORCH_INDEX),$(VENV)/bin/pip install --quiet --constraint envs/constraints.txt --no-deps --index-url "$(TORCH_INDEX)" torch)
	$(VENV)/bin/pip install --quiet --constraint envs/constraints.txt --editable '.[dev]'
	touch $@
