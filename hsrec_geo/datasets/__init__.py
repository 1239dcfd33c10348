"""Sources of data other than a user's own tables."""

from hsrec_geo.datasets.synthetic import synthetic

__all__ = ["synthetic"]
