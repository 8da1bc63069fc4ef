"""Has CMake build the module, and the clferry command that comes with it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent.parent


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        package = Path(self.get_ext_fullpath(extension.name)).resolve().parent
        options = {
            "CMAKE_BUILD_TYPE": "Release",
            "CLFERRY_TESTS": "OFF",
            "Python_EXECUTABLE": sys.executable,
            "PYBIND11_INCLUDE_DIR": pybind11.get_include(),
        }
        targets = ["--target", "clferry_python", "clferry_tool"]
        for arguments in (
            ["-S", str(ROOT), "-B", self.build_temp, *(f"-D{k}={v}" for k, v in options.items())],
            ["--build", self.build_temp, "--parallel", str(len(os.sched_getaffinity(0))), *targets],
            ["--install", self.build_temp, "--component", "wheel", "--prefix", str(package)],
        ):
            subprocess.run(["cmake", *arguments], check=True)


header = (ROOT / "include/clferry/base.h").read_text()
setup(
    version=".".join(re.findall(r"#define FERRY_VERSION_\w+ (\d+)", header)),
    ext_modules=[Extension("clferry._native", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
)
