"""A trained model in use: requests, held histories, rules, new items and vectors."""

from typing import TYPE_CHECKING

from hsrec_geo.lazy import lazy_names
from hsrec_geo.serving.lists import Ids, item_numbers
from hsrec_geo.serving.output import check_page, write_page, write_recommendations
from hsrec_geo.serving.recommend import rank
from hsrec_geo.serving.requests import History, ask
from hsrec_geo.serving.rules import GivenRules, Where

if TYPE_CHECKING:
    from hsrec_geo.serving.completion import complete
    from hsrec_geo.serving.trained import Trained
    from hsrec_geo.serving.vectors import export, item_vectors, user_vectors

__all__ = ["write_recommendations"]

__getattr__ = lazy_names(
    __name__, completion="complete", trained="Trained", vectors="export item_vectors user_vectors"
)
