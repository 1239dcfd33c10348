"""Sources of data other than a user's own tables."""

from hsrec_geo.datasets.imdb import ImdbAlignment, align_with_imdb
from hsrec_geo.datasets.loading import is_published, load
from hsrec_geo.datasets.shop import synthetic_shop
from hsrec_geo.datasets.synthetic import synthetic

__all__ = ["ImdbAlignment", "align_with_imdb", "synthetic", "synthetic_shop"]
