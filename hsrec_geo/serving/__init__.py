"""A trained model in use: requests, held histories, rules, new items and vectors."""

from hsrec_geo.serving.completion import complete
from hsrec_geo.serving.lists import Ids, item_numbers
from hsrec_geo.serving.output import check_page, write_page, write_recommendations
from hsrec_geo.serving.recommend import rank, recommend
from hsrec_geo.serving.requests import History, ask, observe
from hsrec_geo.serving.rules import GivenRules, Where
from hsrec_geo.serving.similar import similar
from hsrec_geo.serving.trained import Trained
from hsrec_geo.serving.vectors import export, item_vectors, user_vectors

__all__ = ["write_recommendations"]
