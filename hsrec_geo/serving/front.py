"""The methods that a model has with torch and without."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from hsrec_geo.errors import InputError
from hsrec_geo.serving import replay
from hsrec_geo.serving.lists import Ids
from hsrec_geo.serving.recommend import rank, recommend
from hsrec_geo.serving.requests import History, ask, observe
from hsrec_geo.serving.rules import GivenRules, Where
from hsrec_geo.serving.served import Served
from hsrec_geo.serving.similar import similar
from hsrec_geo.serving.warming import warm_up
from hsrec_geo.store.journal import Call, Journal

S = TypeVar("S", bound=Served)

Moment = str | int | float | date | np.datetime64
"""A date, a time, or text or a number that is read as the log's times are. UTC, without a zone."""


class BaseRecommender(Generic[S]):
    """What `Recommender` and `Exported` have in common."""

    def __init__(self, trained: S | None = None) -> None:
        self._trained, self._changing = trained, threading.Lock()

    @property
    def trained(self) -> S:
        """The model with all that it needs to serve."""
        if self._trained is None:
            raise InputError("this Recommender is not trained: call fit, or Recommender.load")
        return self._trained

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        histories: History | None = None,
        at: Moment | None = None,
        cart: History | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
        where: Where | None = None,
        max_per: Mapping[str, int] | None = None,
        boost: Mapping[Any, float] | None = None,
        filter_seen: bool | None = None,
    ) -> pd.DataFrame:
        """Finds each user's best items. A user of whom nothing is known gets what is popular now.

        Args:
            users: Whom to serve. By default those in `histories`, or else everyone.
            k: Most items a user.
            histories: A table of events, a list of items, or ``{user: items}``. They are added,
                for this call only, to what the model holds of those users.
            at: The time of the request. No later event counts. By default, that of the newest event
                that the model holds.
            cart: The items of an open basket, or ``{user: items}``, or a table. The list then
                completes that basket, and leaves its items out.
            allow: The only items that may be recommended.
            deny: Items that may not be. Either list may be a table of users and their own items.
            where: The values that an item must have, as in ``{"category": ["Mugs", "Cups"]}``: one
                of each attribute's. An attribute is a column of the item table, or a relation.
            max_per: The most items of a list that may share a value, as in ``{"brand": 2}``.
            boost: What to add to some items' scores, as in ``{"22423": 1.0}``.
            filter_seen: Whether to leave out what a user already has. By default, as trained.

        Returns:
            The columns ``user``, ``rank`` (from 1), ``item``, ``score``, and ``title`` where known.
            If some user got popular items, one more column, ``fallback``, marks their rows.
        """
        options: dict[str, Any] = {"allow": allow, "deny": deny, "filter_seen": filter_seen}
        options |= {"where": where, "max_per": max_per, "boost": boost}
        return _whole(self.stream(users, k, histories=histories, at=at, cart=cart, **options))

    def stream(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        histories: History | None = None,
        at: Moment | None = None,
        cart: History | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
        where: Where | None = None,
        max_per: Mapping[str, int] | None = None,
        boost: Mapping[Any, float] | None = None,
        filter_seen: bool | None = None,
    ) -> Iterator[pd.DataFrame]:
        """Like `recommend`, and with its arguments, but in bounded memory.

        Returns:
            One or more tables, each computed when it is asked for. No user is split between two.
            `hsrec_geo.serving.write_recommendations` writes them to one file.
        """
        trained = self.trained
        query = ask(trained, users, histories, at, cart)
        rules = GivenRules(allow, deny, where, max_per, boost)
        return recommend(trained, query, k, rules, filter_seen)

    def rank(
        self,
        candidates: Ids,
        users: Ids | None = None,
        *,
        histories: History | None = None,
        at: Moment | None = None,
        cart: History | None = None,
    ) -> pd.DataFrame:
        """Orders all of the given items, seen and unavailable ones too, as `recommend` would.

        Args:
            candidates: Items for every user, or a table of users and their own items.
            users: Whom to serve. By default those in `histories`, or in that table, or everyone.
            histories: As for `recommend`.
            at: As for `recommend`.
            cart: As for `recommend`.

        Returns:
            The columns of `recommend`. Unknown candidates are skipped, and named in a warning.
        """
        return _whole(rank(self.trained, candidates, users, histories, at=at, cart=cart))

    def similar(
        self,
        items: Ids,
        k: int = 10,
        *,
        allow: Ids | None = None,
        deny: Ids | None = None,
        where: Where | None = None,
        max_per: Mapping[str, int] | None = None,
        boost: Mapping[Any, float] | None = None,
    ) -> pd.DataFrame:
        """Finds the available items that are most like some items.

        Args:
            items: One or more items.
            k: Most neighbours an item.
            allow: As for `recommend`, but without a user column.
            deny: The same.
            where: As for `recommend`.
            max_per: As for `recommend`.
            boost: As for `recommend`.

        Returns:
            The columns ``item``, ``rank``, ``similar``, ``score``, and the neighbour's ``title``
            where known. A score is the mean of the cosines of two items' vectors, their words and
            the people who chose them, as far as the model has those terms.

        Raises:
            InputError: If an item is unknown, or the model has no vectors.
        """
        rules = GivenRules(allow, deny, where, max_per, boost)
        return similar(self.trained, items, k, rules)

    def warm_up(self) -> Self:
        """Prepares for single requests now. Otherwise the 33rd takes a few seconds for that.

        Returns:
            This recommender.
        """
        warm_up(self.trained)
        return self

    def observe(self, events: History, *, key: str | None = None) -> Self:
        """Adds events to users' histories, without training. `save` keeps them.

        Args:
            events: A table of events, or ``{user: items}``, of known or new users. An event with
                the exact time of a held one is not doubled. Unknown items are skipped, and named
                in a warning. When `update` brings the logged event, it replaces the observed one.
            key: Names this call, so that a retry with the same key adds nothing.

        Returns:
            This recommender.
        """
        with self._changing:
            observe(self.trained, events, key)
        return self

    def record(self, journal: Journal, calls: Sequence[Call] = ()) -> Self:
        """The `observe` of `hsrec serve`, which writes events to the disk first.

        Args:
            journal: That of the model's folder. What others have written to it is observed too.
            calls: Lists of events, each with a key or None.

        Returns:
            This recommender.

        Raises:
            InputError: If `observe` would skip some event. Then none is written.
        """
        with self._changing:
            replay.record(self.trained, journal, calls)
        return self


def _whole(tables: Iterator[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = tables
    return pd.concat([first, *rest], ignore_index=True) if rest else first
