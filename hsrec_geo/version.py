"""The version of the package, which any part may import."""

__version__ = "0.1.0"
