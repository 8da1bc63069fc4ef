"""Memory shared between a host and OpenCL devices, for PyOpenCL and NumPy."""

from ._native import Error
from ._native import version as __version__
from .arrays import Box, CoherentArray
from .launches import In, InOut, Out, launch
from .links import Link
from .memory import PooledAllocator, pinned_empty
from .streams import Chunk, stream
from .transfers import enqueue_copy, get, to_device

__all__ = [
    "Box",
    "Chunk",
    "CoherentArray",
    "Error",
    "In",
    "InOut",
    "Link",
    "Out",
    "PooledAllocator",
    "__version__",
    "enqueue_copy",
    "get",
    "launch",
    "pinned_empty",
    "stream",
    "to_device",
]
