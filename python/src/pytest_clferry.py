"""Under `clferry check pytest`, an error fails the test that caused it.

It is apart from the package, so that pytest loads OpenCL only if a test does.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Generator
from typing import Any

import pytest

LONGEST_NEWS_BYTES = 1 << 20


class Checker:
    """The checker's layer, once this process has loaded it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._layer: ctypes.CDLL | None = None
        self._text = ctypes.create_string_buffer(LONGEST_NEWS_BYTES)

    def take_news(self) -> tuple[bool, str]:
        """Whether there were errors since the last call, and the text of those and of warnings."""
        try:
            self._layer = self._layer or ctypes.CDLL(self._path, os.RTLD_NOLOAD)
        except OSError:
            return False, ""
        errors = self._layer.clferry_take_news(self._text, ctypes.c_size_t(len(self._text)))
        return errors > 0, self._text.value.decode(errors="replace").rstrip()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        """What came between tests is no test's, and the checker reports it at the end."""
        self.take_news()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report: pytest.TestReport = (yield).get_result()
        has_errors, text = self.take_news()
        if has_errors and not report.failed:
            report.outcome = "failed"
            report.longrepr = text
            vars(report).pop("wasxfail", None)
        elif text:
            report.sections.append((f"clferry check, during {report.when}", text))


def pytest_configure(config: pytest.Config) -> None:
    for path in os.environ.get("OPENCL_LAYERS", "").split(":"):
        if os.path.basename(path) == "libclferry-check.so":
            config.pluginmanager.register(Checker(path))
