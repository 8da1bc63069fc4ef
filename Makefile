# Shortcuts over CMake. Unlike CMake itself, they install missing system packages first.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
# For `make demo`: the C compiler proper, a real file of some tens of megabytes.
FILE ?= $(firstword $(wildcard $(shell cc -print-prog-name=cc1)) $(BUILD)/clferry)

define build
	@scripts/install-packages.sh $(1)
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	@MAKEFLAGS= cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory
endef

.PHONY: all demo test bench lint remote-driver clean

all:
	$(call build,build)

demo:
	$(call build,build driver)
	$(BUILD)/clferry probe
	$(BUILD)/examples/file_histogram "$(FILE)"

test:
	$(call build,build test)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel 2 $(CTEST_FLAGS)

bench:
	$(call build,build driver)
	$(BUILD)/bench/clferry_bench $(BENCH_FLAGS)

lint:
	@scripts/install-packages.sh build test lint
	scripts/lint.sh

remote-driver:
	scripts/install-pocl-remote.sh build-pocl-remote

clean:
	rm -rf $(BUILD)
