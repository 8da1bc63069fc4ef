"""CASE_PLATFORM is a substring of a platform's name, or "gpu". The default is PoCL."""

import os

import pyopencl as cl
import pytest


def open_queue():
    wanted = os.environ.get("CASE_PLATFORM", "Portable")
    for platform in cl.get_platforms():
        if wanted == "gpu" or wanted in platform.name:
            for device in platform.get_devices():
                if wanted != "gpu" or device.type & cl.device_type.GPU:
                    return cl.CommandQueue(cl.Context([device]))
    pytest.exit(f"skipped: there is no device for {wanted}", 77)


@pytest.fixture
def queue():
    return open_queue()


@pytest.fixture
def other_queue():
    return open_queue()


@pytest.fixture
def build():
    def kernel_of(queue, source):
        return cl.Program(queue.context, source).build(cache_dir=False).all_kernels()[0]

    return kernel_of
