# Shortcuts over CMake. Unlike CMake itself, they install missing system packages first.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
TIMES ?= 20
# For `make demo`: the C compiler proper, a real file of some tens of megabytes.
# The recipe's shell looks for it, since the compiler may not be installed yet.
FILE ?= $$(gcc -print-prog-name=cc1 | grep / || echo $(BUILD)/clferry)

define build
	@scripts/install-packages.sh $(1)
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	@MAKEFLAGS= cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory
endef

.PHONY: all demo test test-long test-repeated bench bench-check bench-bindings bench-kernels bench-trace lint real-programs drivers schemas clean

all:
	$(call build,build)

demo:
	$(call build,build driver)
	$(BUILD)/clferry probe
	$(BUILD)/examples/file_histogram "$(FILE)"
	@echo; echo 'The checker, on a program that maps a buffer once and then keeps using it:'
	$(BUILD)/clferry check --notes none $(BUILD)/examples/mistakes/map_once || [ $$? = 66 ]

# Flags that name labels or tests choose among the long ones too.
test: SELECTION = $(if $(filter -L% -R% --label% --tests-regex%,$(CTEST_FLAGS)),,--label-exclude long)
test-long: SELECTION = --label-regex long
test test-long:
	$(call build,build test bindings)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel 2 $(SELECTION) $(CTEST_FLAGS)

test-repeated:
	$(call build,build test)
	scripts/repeat-tests.sh $(BUILD) $(TIMES) $(CTEST_FLAGS)

bench:
	$(call build,build driver)
	$(BUILD)/bench/clferry_bench $(BENCH_FLAGS)

bench-check:
	$(call build,build driver +valgrind)
	bench/check/run.sh $(BUILD) $(BENCH_FLAGS)

bench-bindings:
	$(call build,build driver bindings)
	@MAKEFLAGS= cmake --build $(BUILD) --target bench_bindings -- --no-print-directory

bench-kernels:
	$(call build,build test +libclblast-dev +oclgrind)
	bench/check/kernels.sh $(BUILD) $(BENCH_FLAGS)
	bench/check/against_oclgrind.sh $(BUILD)

bench-trace:
	$(call build,build driver +jq +time)
	bench/trace/run.sh $(BUILD) $(BENCH_FLAGS)

lint:
	@scripts/install-packages.sh build test bindings lint
	scripts/lint.sh

real-programs:
	$(call build,build)
	tests/check/programs/install-packages.sh
	tests/check/programs/run.sh --clferry $(BUILD)/clferry $(REAL_FLAGS)

drivers:
	scripts/install-driver.sh build-pocl-remote pocl-remote=7.1 pocl-cpu=7.1
	scripts/install-driver.sh build-intel-driver intel-opencl-rt=2026.2

schemas:
	scripts/install-sarif-schema.sh build-schemas

clean:
	rm -rf $(BUILD)
