"""What a model says to each question, as values for JSON."""

import secrets
from collections.abc import Hashable, Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.server.questions import Explain, Listing, Personal, Recommend, Similar

Rows = list[dict[str, Any]]

_ANONYMOUS = "(anonymous)"


def batch_key(question: Recommend) -> Hashable:
    """Questions with the same key can be answered by one call of the model."""
    if len(question.user or ()) > 1:
        return object()
    given = bool(question.item), bool(question.cart)
    return question.k, question.at, given, repr(question.rules())


class Answers:
    """A model behind the routes. It is used through its public interface only.

    Args:
        model: A `Recommender`, or anything that serves as one does.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def data(self) -> Any:
        """The catalogue, and the users who were saved with the model."""
        return self.model.trained.corpus

    def recommend(self, questions: Sequence[Recommend]) -> list[Rows]:
        """Answers questions that have one `batch_key`."""
        first, options = questions[0], self._options(*questions)
        if len(questions) == 1:
            given = {"histories": first.item or None, "cart": first.cart or None}
            return [_rows(self.model.recommend(first.user or None, **given, **options))]

        # Those who have no id get one that nobody else has, for this call.
        names = [own.user[0] if own.user else secrets.token_hex() for own in questions]
        users = self.data.users.spelled(names).to_pylist()
        if (first.item or first.cart) and not self._can_share(questions, users):
            return [self.recommend([question])[0] for question in questions]
        asked = dict(zip(users, questions, strict=True))
        if first.item:
            options["histories"] = {user: own.item for user, own in asked.items()}
        if first.cart:
            options["cart"] = {user: own.cart for user, own in asked.items()}
        lists: dict[str, Rows] = {user: [] for user in users}
        for row in _rows(self.model.recommend(list(asked), **options)):
            lists[row["user"]].append(row)
            if not asked[row["user"]].user:
                row["user"] = _ANONYMOUS
            if row.get("fallback") is False:  # The column is there for someone else.
                del row["fallback"]
        return [lists[user] for user in users]

    def similar(self, question: Similar) -> Rows:
        return _rows(self.model.similar(question.item, **self._options(question)))

    def explain(self, question: Explain) -> Rows:
        if not hasattr(self.model, "explain"):
            raise InputError("explanations need torch, which this server runs without")
        given = {"history": question.history or None, "cart": question.cart or None}
        options = given | self._options(question)
        return self.model.explain(question.user, question.item or None, **options).to_records()

    def _options(self, *questions: Listing) -> dict[str, Any]:
        """The arguments that these share. Where the library skips an unknown item, this refuses."""
        if named := [item for question in questions for item in question.named_items()]:
            numbers = self.data.items.indices(named)
            if lacking := [item for item, number in zip(named, numbers, strict=True) if number < 0]:
                raise InputError(f"unknown item {sample(lacking)}")
        first = questions[0]
        options = {"k": first.k} | first.rules()
        if isinstance(first, Personal) and first.at:
            options["at"] = datetime.now(UTC) if first.at == "now" else first.at
        return options

    def _can_share(self, questions: Sequence[Recommend], users: list[str]) -> bool:
        """Events under a user's id must be theirs alone, and the id must not stand for guests."""
        named = [user for user, own in zip(users, questions, strict=True) if own.user]
        return len(set(named)) == len(named) and bool((self.data.users.indices(named) >= 0).all())


def _rows(table: pd.DataFrame) -> Rows:
    """The rows of a table, with None for a gap. It is several times as fast as `to_dict`."""
    gap: Any = None
    columns = {name: table[name].to_numpy(object, na_value=gap) for name in table.columns}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
