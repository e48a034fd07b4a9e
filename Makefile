PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
EXTRAS := --all-extras --no-extra semantic-kernel
KERNEL_ENV := .tools/semantic-kernel
PEERS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/parley-bench

.PHONY: run run-semantic-kernel install install-semantic-kernel lint test test-postgres test-install test-semantic-kernel test-programs test-cluster test-faults test-peers bench bench-peers bench-site bench-framework bench-connectors bench-size bench-knowledge bench-api bench-ledger bench-load browser

run: $(UV)
	$(UV) sync --frozen --inexact $(EXTRAS) --no-dev --compile-bytecode
	$(BIN)/python manage.py serve $(ARGS)

install: $(UV)
	$(UV) sync --locked --inexact $(EXTRAS) --compile-bytecode
	$(BIN)/python -m compileall -q agents chatapp

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py check --settings tests.settings --fail-level WARNING
	$(BIN)/python manage.py makemigrations --settings tests.settings --check --dry-run

test: install browser
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(addprefix --ignore tests/,cluster install peers programs semantic_kernel) $(ARGS)

test-postgres: install
	$(BIN)/python -m tests.with_postgres $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(foreach name,pictures markdown documents test_api_tools.py test_doctor.py test_floods.py test_shutdown.py test_telemetry.py,--ignore-glob '*/$(name)') tests/chatapp tests/server $(ARGS)

test-install: install
	UV=$(abspath $(UV)) $(BIN)/pytest tests/install $(ARGS)

# It needs older versions of other packages, and so an environment of its own.
install-semantic-kernel: $(UV)
	UV_PROJECT_ENVIRONMENT=$(KERNEL_ENV) $(UV) sync --quiet --locked --all-extras --no-group current --compile-bytecode

run-semantic-kernel: install-semantic-kernel
	$(KERNEL_ENV)/bin/python manage.py serve $(ARGS)

test-semantic-kernel: install-semantic-kernel
	$(KERNEL_ENV)/bin/mypy --config-file= --strict --follow-imports silent --cache-dir $(KERNEL_ENV)/mypy -p agents.connectors.semantic_kernel
	$(KERNEL_ENV)/bin/pytest tests/semantic_kernel tests/contract tests/conformance/test_connectors.py -k semantic $(ARGS)

test-programs: install .tools/ollama .tools/copilot .tools/ai-sdk
	$(BIN)/pytest tests/programs $(ARGS)

test-cluster: install .tools/cluster
	$(BIN)/pytest -n 2 --dist loadgroup tests/cluster $(ARGS)

test-faults: install .tools/cluster
	$(BIN)/python -m tests.cluster.faults $(ARGS)

test-peers: install
	UV=$(abspath $(UV)) $(BIN)/pytest tests/peers $(ARGS)

bench: bench-peers bench-site bench-api bench-framework bench-connectors bench-size bench-knowledge bench-ledger

bench-peers: install browser $(PEERS)/chainlit/bin/chainlit $(PEERS)/open-webui/bin/open-webui
	$(BIN)/python tests/benchmarks/compare.py $(PEERS)/chainlit $(PEERS)/open-webui $(ARGS)

# Chainlit 2.12 needs a Python before 3.14, and does not start with the newest OpenTelemetry.
$(PEERS)/chainlit/bin/chainlit: | $(UV)
	$(UV) venv --quiet --clear --python 3.13 $(PEERS)/chainlit
	$(UV) pip install --quiet --compile-bytecode -p $(PEERS)/chainlit chainlit==2.12.0 'opentelemetry-sdk<1.46' openai 'sqlalchemy[asyncio]' aiosqlite

$(PEERS)/open-webui/bin/open-webui: | $(UV)
	$(UV) venv --quiet --clear --python 3.12 $(PEERS)/open-webui
	$(UV) pip install --quiet --compile-bytecode -p $(PEERS)/open-webui open-webui==0.12.4

bench-site: install
	$(BIN)/python -m tests.benchmarks.site

bench-framework: install
	$(UV) venv --quiet --clear --python $(BIN)/python $(PEERS)/agent-framework
	$(UV) pip install --quiet --compile-bytecode -p $(PEERS)/agent-framework agent-framework-core==1.29.0
	$(BIN)/python tests/benchmarks/framework.py $(PEERS)/agent-framework/bin/python

bench-connectors: install-semantic-kernel .tools/copilot
	$(KERNEL_ENV)/bin/python -m tests.benchmarks.connectors

bench-size: install browser
	$(BIN)/python -m tests.benchmarks.size
	$(BIN)/python -m tests.benchmarks.page

bench-knowledge: install
	test -d /usr/share/doc/python3/html || apt-get install -qq python3-doc
	$(BIN)/python -m tests.benchmarks.knowledge

bench-api: install
	$(BIN)/python -m tests.benchmarks.api

bench-ledger: install
	$(BIN)/python -m tests.benchmarks.ledger

bench-load: install .tools/cluster
	$(BIN)/python -m tests.benchmarks.load $(ARGS)

# The system's Chromium if there is one or we may install it, and Playwright's otherwise.
browser: install
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
	  { test "$$(id -u)" = 0 && test -f /etc/debian_version && apt-get update -qq && apt-get install -qq chromium chromium-headless-shell >/dev/null; } || \
	  $(BIN)/playwright install chromium

.tools/ollama:
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge 'ollama>=0.24=cpu*'

.tools/cluster:
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge nginx caddy postgresql redis-server minio-server docker-compose

.tools/ai-sdk:
	npm install --silent --no-package-lock --prefix $@ ai@7.1.25 @ai-sdk/openai-compatible@3.0.111 zod@4.7.3

.tools/copilot:
	npm install --silent --no-package-lock --prefix $@ @github/copilot@1.0.102

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.14'
