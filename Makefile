PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test test-full lint constraints

install: $(VENV)/.installed

demo: install
	$(BIN)/privgrain demo

# The workers fill the cores, so threads within each would only wait for one another.
test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup -m "not full"

test-full: $(VENV)/.installed-full
	$(BIN)/pytest -n 2 --dist loadgroup -m full

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Pins what is installed now. Run it after `make test-full` has passed on new versions.
constraints:
	$(BIN)/pip freeze --exclude-editable | grep -v ' @ ' | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info[:2] in ((3, 11), (3, 12)) or sys.exit( \
	"privgrain needs Python 3.11 or 3.12, and $(PYTHON) is %d.%d. Run: make PYTHON=python3.12" \
	% sys.version_info[:2])'
	$(PYTHON) -m venv $(VENV) || (rm -f $(BIN)/python; false)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev,anonymeter]"
	@$(BIN)/python -m compileall -q privgrain dagster_project assets resources
	@# The CUDA build of XGBoost is 35 times larger, so only a machine with a GPU gets it.
	@if nvidia-smi >/dev/null 2>&1; then \
		build=$$(sed -n 's/^xgboost-cpu==/xgboost==/p' constraints.txt); \
		$(BIN)/pip uninstall --quiet --yes xgboost-cpu xgboost && $(BIN)/pip install --quiet $$build; \
	fi
	@touch $@

$(VENV)/.installed-full: $(VENV)/.installed privgrain/runtime/neural-requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[full]"
	$(BIN)/privgrain install neural
	$(BIN)/privgrain install llm
	@touch $@
