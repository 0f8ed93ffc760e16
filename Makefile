PYTHON ?= python3.11
VENV ?= .venv
# The folder that holds ccks2017/, meddocan/ and crowd/. Tests that need it skip without it.
DATA ?=

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
# One thread each: the tests run many processes, and OpenMP crawls when it must share a core.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest $(if $(DATA),--data $(DATA))

.PHONY: demo install lint test test-unit test-integration test-browser test-corpora \
	test-servers test-faults test-wheel test-git-install bench-latency bench-scale bench-load \
	bench-pages bench-taggers bench-redaction

demo: install
	$(BIN)/cqaal demo

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: test-unit test-integration test-browser test-corpora

test-unit: install
	$(PYTEST) --numprocesses auto tests/unit

test-integration: install
	$(PYTEST) tests/integration

test-browser: install
	$(PYTEST) tests/browser

test-corpora: install
	$(PYTEST) tests/corpora

# The store, the queue and the whole loop again, with everything on PostgreSQL and Redis.
test-servers: install
	$(PYTEST) --servers tests/unit/services tests/unit/store tests/unit/web/test_protocol.py \
		tests/integration/test_loop.py

test-faults: install
	FAULTS=200 $(PYTEST) -s tests/integration/test_faults.py

test-wheel: install
	$(BIN)/python -m tests.check_installation wheel

test-git-install: install
	$(BIN)/python -m tests.check_installation git

bench-latency bench-scale bench-load bench-pages: bench-%: install
	$(BIN)/python -m benchmarks.$*

bench-redaction: install
	$(BIN)/python -m benchmarks.redaction --data $(DATA)

bench-taggers: install
	$(BIN)/python -m benchmarks.taggers kernels
	for part in accuracy refits commands models; do \
		$(BIN)/python -m benchmarks.taggers $$part --data $(DATA) || exit; \
	done
