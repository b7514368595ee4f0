# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
DEMO_MODEL := hf:HuggingFaceTB/SmolLM2-360M-Instruct
MODEL ?= $(DEMO_MODEL)
OUT ?= runs/demo-$(shell date -u +%Y%m%dT%H%M%SZ)
OUT := $(OUT)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e

# Passed through the environment, so that no character in them means anything to the shell.
export MODEL BASE_URL API_KEY_ENV OUT

.PHONY: demo announce test docs
.NOTPARALLEL:

demo: announce .venv/$(if $(filter hf:%,$(MODEL)),hf,base).installed
	@$(BIN)/holdfire run hosted --out "$$OUT" --model "$$MODEL" \
		$(if $(BASE_URL),--base-url "$$BASE_URL") $(if $(API_KEY_ENV),--api-key-env "$$API_KEY_ENV") \
		$(foreach name,oracle credulous always-proceed always-verify random,--model baseline:$(name))
	@$(BIN)/holdfire report "$$OUT" --html "$$OUT/report.html" >/dev/null

announce:
	@echo "This puts the 60 hosted cases to $$MODEL, beside five scripted baselines."
ifeq ($(MODEL),$(DEMO_MODEL))
	@echo "The first time, it downloads PyTorch (up to 3 GB on Linux) and the model (0.7 GB)."
	@echo "The run then takes three to seven minutes on two cores, and needs no key."
else ifneq ($(filter hf:%,$(MODEL)),)
	@echo "The first time, it downloads PyTorch (up to 3 GB on Linux) and the model."
else
	@echo "The first time, it downloads a few small libraries, and no PyTorch."
	@echo "The run then takes as long as 60 requests do: usually under a minute."
endif

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/holdfire audit
	$(BIN)/pytest -n 2 $(PYTEST_FLAGS)

docs: .venv/dev.installed
	$(BIN)/python -m scripts.generate_docs

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The tests import little of what `dev` installs, so compiling it all would only take time.
.venv/%.installed: pyproject.toml constraints.txt $(wildcard src/holdfire/version.py) | $(BIN)/python
	$(INSTALL) '.$(if $(filter base,$*),,[$*])' $(if $(filter dev,$*),--no-compile)
	@touch $@
