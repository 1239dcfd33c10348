"""Imports PyG without the warnings that this sets off, which a user can do nothing about.

Each part that imports PyG imports this first, so that no filter has to stay in the process.
"""

import warnings

import torch  # noqa: F401, as the filters that it installs must outlast the block

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "'torch-cluster' is no longer", module="torch_geometric")
    warnings.filterwarnings("ignore", r"`torch\.jit\.script` is ", module=r"torch\.jit")
    import torch_geometric  # noqa: F401
