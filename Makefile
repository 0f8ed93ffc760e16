# Python 3.11 to 3.13.
PYTHON ?= python3
VENV ?= .venv
# The folder that holds ccks2017/, meddocan/ and crowd/. Tests that need it skip without it.
DATA ?=

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
# One thread each: the tests run many processes, and OpenMP crawls when it must share a core.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest $(if $(DATA),--data $(DATA))
# These start servers of their own, and need Linux.
FAULT_TEST := tests/integration/test_faults.py
COMPOSE_TEST := tests/integration/test_deployment.py

.PHONY: demo install lint test test-unit test-slow test-deployment test-faults-short \
	test-compose test-servers test-corpora test-wheel test-release test-faults bench-latency \
	bench-scale bench-load bench-pages bench-taggers bench-redaction bench-findings \
	bench-extraction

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

test: install
	$(PYTEST) --numprocesses auto --maxprocesses 8 --dist loadgroup -m "not slow" \
		--ignore $(FAULT_TEST) --ignore $(COMPOSE_TEST) tests/unit tests/integration tests/browser

test-unit: install
	$(PYTEST) --numprocesses auto --maxprocesses 8 tests/unit

test-slow: install
	$(PYTEST) -m slow tests/integration

test-deployment: test-faults-short test-compose test-servers

test-faults-short: install
	$(PYTEST) $(FAULT_TEST)

test-compose: install
	$(PYTEST) $(COMPOSE_TEST)

# The store, its upgrade, money, erasing and passages again, on PostgreSQL and Redis.
test-servers: install
	$(PYTEST) --servers tests/unit/store tests/unit/services/test_budget.py \
		tests/unit/services/test_erasing.py tests/unit/services/test_passages.py

test-corpora: install
	$(PYTEST) tests/corpora

test-wheel: install
	$(BIN)/python -m tests.check_installation wheel

test-release: lint test test-slow test-deployment test-corpora test-wheel test-faults
	$(PYTEST) --servers tests/unit/services tests/unit/web/test_protocol.py \
		tests/integration/test_loop.py
	$(BIN)/python -m tests.check_installation git

test-faults: install
	FAULTS=200 $(PYTEST) -s $(FAULT_TEST)

bench-latency bench-scale bench-load bench-pages: bench-%: install
	$(BIN)/python -m benchmarks.$*

bench-redaction: install
	$(BIN)/python -m benchmarks.redaction meddocan --data $(DATA)
	$(BIN)/python -m benchmarks.redaction free-form

bench-findings bench-extraction: bench-%: install
	$(BIN)/python -m benchmarks.$* --data $(DATA)

bench-taggers: install
	$(BIN)/python -m benchmarks.taggers kernels
	for part in accuracy refits commands models; do \
		$(BIN)/python -m benchmarks.taggers $$part --data $(DATA) || exit; \
	done
