# make demo, make test and make lint each install what they need into $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-heavy lint bench clean

demo: $(VENV)/.base kernels
	$(BIN)/plansight demo

test: $(VENV)/.test kernels
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

test-heavy: $(VENV)/.heavy kernels
	$(BIN)/pytest -q -m heavy

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $$(find src -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench kernels
	$(BIN)/python benchmarks/compiler.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/alignment.py
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/hierarchy.py
	$(BIN)/python benchmarks/goals.py
	$(BIN)/python benchmarks/live.py
	$(BIN)/python benchmarks/motion.py
	$(BIN)/python benchmarks/walkers.py
	$(BIN)/python benchmarks/minds.py
	$(BIN)/python benchmarks/parsing.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/vision.py

# Cython and setuptools rebuild only what depends on an edited .pyx or .pxd.
.PHONY: kernels
kernels: $(VENV)/.base
	$(BIN)/python setup.py --quiet build_ext --inplace

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=23" "setuptools>=77" "Cython>=3.1"
	$(BIN)/python setup.py --quiet build_ext --inplace
	PLANSIGHT_KERNELS_BUILT=1 $(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

$(VENV)/.test $(VENV)/.heavy $(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: $(VENV)/.base
	PLANSIGHT_KERNELS_BUILT=1 $(BIN)/pip install --quiet --no-build-isolation --editable ".[$*]"
	touch $@

clean:
	rm -rf build
	find src -name '*.so' -delete
