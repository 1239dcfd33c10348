"""A trained model in use: histories, recommendations, new items, vectors and the model folder."""

from hsrec_geo.serving.assessment import assess, check_held_out, describe
from hsrec_geo.serving.completion import assess_facts, complete
from hsrec_geo.serving.folder import load, save
from hsrec_geo.serving.lists import Ids, item_numbers
from hsrec_geo.serving.output import check_page, write_page, write_recommendations
from hsrec_geo.serving.query import History, Query, ask, observe
from hsrec_geo.serving.recommend import rank, recommend
from hsrec_geo.serving.trained import Trained
from hsrec_geo.serving.training import train_anew, train_further
from hsrec_geo.serving.vectors import export, item_vectors, similar, user_vectors

__all__ = [
    "History",
    "Ids",
    "Query",
    "Trained",
    "ask",
    "assess",
    "assess_facts",
    "check_held_out",
    "check_page",
    "complete",
    "describe",
    "export",
    "item_numbers",
    "item_vectors",
    "load",
    "observe",
    "rank",
    "recommend",
    "save",
    "similar",
    "train_anew",
    "train_further",
    "user_vectors",
    "write_page",
    "write_recommendations",
]
