PYTHON ?= python3
VENV   ?= .venv
LOWEST ?= .venv-lowest
TESTS  ?= tests

BIN     := $(VENV)/bin
READY   := $(VENV)/.ready
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
SPREAD  := --numprocesses auto --maxprocesses 4 --dist loadfile
NATIVE  := torch-cluster torch-scatter

# A compiled wheel fits only the torch and the Python that it was built with.
TAG    = import sys, importlib.metadata as m; \
         print("torch%s-cp%d%d" % (m.version("torch").removesuffix("+cpu"), *sys.version_info[:2]))
WHEELS = $(HOME)/.cache/hsrec-geo/wheels/$(shell $(BIN)/python -c '$(TAG)')

.PHONY: demo install test lowest wheel notebooks docs lint format native spark

# Train on generated data and print explained recommendations.
demo: $(READY)
	$(BIN)/hsrec demo

install: $(READY)

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest $(SPREAD) $(TESTS)

# Run the tests in a second environment, with each dependency at its lower bound in setup.cfg.
lowest: $(LOWEST)/.ready
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest $(SPREAD) $(TESTS)

# Build the source archive and the wheel, and use the wheel in a new environment.
wheel: $(READY)
	.ci/wheel $(BIN)/python

# Run the notebooks. With ARGS=--inplace, they keep their new outputs.
notebooks: $(READY)
	PYTHONWARNINGS=ignore $(BIN)/jupyter-execute $(ARGS) notebooks/*.ipynb

# Build the manual into site/. A warning is an error.
docs: $(READY)
	$(BIN)/mkdocs build --strict

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# Compile the optional extensions side by side: a quarter of an hour, unless the wheels are cached.
# pip's own cache is off because it would offer a wheel built for another torch.
native: $(READY)
	mkdir -p "$(WHEELS)"
	echo $(NATIVE) | xargs -n 1 -P 2 $(BIN)/pip wheel --constraint constraints.txt --no-deps \
		--no-build-isolation --no-cache-dir --find-links "$(WHEELS)" --wheel-dir "$(WHEELS)"
	$(INSTALL) --find-links "$(WHEELS)" $(NATIVE)

# Run the example for Spark against a local one, which needs Java.
spark: $(READY)
	$(INSTALL) --editable ".[spark]"
	$(BIN)/pytest tests/examples/test_spark.py

# torch goes first and alone, so that no other package chooses its build.
$(READY): setup.cfg constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) torch
	$(INSTALL) --editable ".[dev]"
	touch $@

$(LOWEST)/.ready: setup.cfg
	test -x $(LOWEST)/bin/pip || $(PYTHON) -m venv $(LOWEST)
	sed -nE '/^dev =/q; s/^ +([a-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' $< > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/bounds.txt --editable ".[dev]"
	touch $@
