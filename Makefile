# make demo, make test and make lint each install what they need into $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-heavy sanitize fuzz lint bench studies clean

demo: $(VENV)/.base kernels
	$(BIN)/plansight demo

test: $(VENV)/.test kernels
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

test-heavy: $(VENV)/.heavy kernels
	$(BIN)/pytest -q -m heavy

# A second build, beside the normal one. The C++ library is preloaded so that the sanitizer finds its exceptions.
SANITIZED = PYTHONPATH=$(CURDIR)/build/sanitize/lib ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)"
SECONDS ?= 60

.PHONY: sanitized-kernels
sanitized-kernels: $(VENV)/.base
	PLANSIGHT_DEBUG=address $(BIN)/python setup.py --quiet build --build-base build/sanitize --build-lib build/sanitize/lib

sanitize: $(VENV)/.test sanitized-kernels
	$(SANITIZED) $(BIN)/pytest -q --capture=sys tests --ignore tests/domains/test_training.py

fuzz: $(VENV)/.fuzz kernels sanitized-kernels
	for target in pddl grammar file; do $(BIN)/python fuzz/run.py $$target -max_total_time=$(SECONDS) || exit; done
	for target in pddl grammar file model dataset vision; do \
		$(SANITIZED) $(BIN)/python fuzz/run.py $$target -max_total_time=$(SECONDS) || exit; done
	! ls build/fuzz/*/*.log 2>/dev/null

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $$(find src -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tables of docs/benchmarks.md, and those of the other pages.
bench: SCRIPTS := doors kernels batches compiler alignment parsing scale vision
studies: SCRIPTS := accuracy hierarchy goals live motion walkers minds ecosystem refusals

bench studies: $(VENV)/.bench kernels
	set -e; for name in $(SCRIPTS); do $(BIN)/python benchmarks/$$name.py; done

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

$(VENV)/.test $(VENV)/.heavy $(VENV)/.dev $(VENV)/.fuzz $(VENV)/.bench: $(VENV)/.%: $(VENV)/.base
	PLANSIGHT_KERNELS_BUILT=1 $(BIN)/pip install --quiet --no-build-isolation --editable ".[$*]"
	touch $@

clean:
	rm -rf build
	find src -name '*.so' -delete
