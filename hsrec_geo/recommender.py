"""The front door for models."""

import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch_geometric.data import HeteroData

from hsrec_geo import __version__, models, serving
from hsrec_geo.data import Corpus, Features, Source
from hsrec_geo.errors import InputError
from hsrec_geo.explain import Report
from hsrec_geo.explain.explainer import explain
from hsrec_geo.serving import History, Ids, Trained
from hsrec_geo.serving.lists import as_ids
from hsrec_geo.train import Outcome
from hsrec_geo.transforms import Split

PathLike = str | os.PathLike[str]


class Recommender:
    """Learns what each user will want next, recommends it, and says why.

    Threads may share one. Reading never waits; changes take turns, and each appears at once.

    Args:
        name: The model: ``hsrec``, ``hsrec-paper``, ``sasrec``, ``popular`` and so on. Or your
            own: a subclass of `models.Model`, or ``module:Class``.
        **settings: Changes to its defaults, such as ``dim``, ``epochs``, ``loss`` or ``seed``.
            ``encoder`` is the name of a GNN, or any PyG module, of which a copy is trained.

    Example:
        >>> from hsrec_geo import Dataset
        >>> from hsrec_geo.datasets import synthetic
        >>> data = Dataset.from_frames(*synthetic(users=50, items=120))
        >>> model = Recommender("hsrec", epochs=1).fit(data)
        >>> list(model.recommend(users=["7"], k=3))
        ['user', 'rank', 'item', 'score', 'title']
    """

    def __init__(self, name: models.Named = "hsrec", **settings: Any) -> None:
        encoder = None
        if isinstance(settings.get("encoder"), torch.nn.Module):
            encoder, settings["encoder"] = settings["encoder"], "custom"
        self.blueprint = models.Blueprint.of(name, encoder)
        config = models.configure(self.blueprint, **settings)
        self.name = self.blueprint.name
        self.settings = {key: getattr(config, key) for key in settings}
        self._trained: Trained | None = None
        self._changing = threading.Lock()

    def __repr__(self) -> str:
        settings = "".join(f", {key}={value!r}" for key, value in self.settings.items())
        return f"Recommender({self.name!r}{settings})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_changing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _changing=threading.Lock())

    @property
    def trained(self) -> Trained:
        """The model with all that it needs to serve."""
        if self._trained is None:
            raise InputError("this Recommender is not trained: call fit, or Recommender.load")
        return self._trained

    @property
    def model(self) -> models.Model:
        """The `torch.nn.Module`. Its `config` holds every setting, as chosen for the data."""
        return self.trained.model

    @property
    def data(self) -> Corpus:
        """The catalogue, the facts and the histories that are served from."""
        return self.trained.journal.folded()

    @property
    def outcome(self) -> Outcome:
        """Each epoch's loss and validation figure, and which epoch was kept."""
        return self.trained.outcome

    def fit(
        self,
        data: Corpus | Split | HeteroData,
        *,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool = False,
    ) -> Self:
        """Trains from scratch. Ctrl-C ends training and keeps the best epoch so far.

        Args:
            data: A `Dataset` or a graph, to learn from all of it, or a split. After a split, the
                histories end before its test events, so `recommend` gives what `evaluate` judges.
            checkpoint: A file to write after each epoch.
            resume: Whether to go on from that file.
            progress: Whether to show progress on standard error.
        """
        run = _run(checkpoint, resume, progress)
        with self._changing:
            self._trained = serving.train_anew(self.blueprint, self.settings, data, **run)
        return self

    def update(
        self,
        events: Source | None = None,
        kg: Source | None = None,
        items: Source | None = None,
        links: Source | None = None,
        *,
        features: Features | None = None,
        reading: Mapping[str, Any] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool = False,
        **settings: Any,
    ) -> Self:
        """Goes on training, on the events that the model holds and on these new tables.

        Args:
            events: New events, of any users and items. Those already held are not doubled.
            kg: New facts.
            items: New or changed rows of the item table.
            links: New links from items to entities.
            features: New or changed dense features of items.
            reading: Options of `Dataset.from_files`, where these tables differ from the first.
            checkpoint: As for `fit`.
            resume: As for `fit`.
            progress: As for `fit`.
            **settings: Changes to how it is trained, such as ``epochs`` or ``learning_rate``.
        """
        tables = {"events": events, "kg": kg, "items": items, "links": links, "features": features}
        run = _run(checkpoint, resume, progress)
        with self._changing:
            trained = serving.train_further(self.trained, tables, reading or {}, settings, **run)
            self._trained, self.settings = trained, trained.settings
        return self

    def evaluate(self, split: Split) -> dict[str, Any]:
        """Returns the ``valid`` and ``test`` figures, against negatives and the whole catalogue.

        Raises:
            InputError: If the model was trained on held-out events, or on other users or items.
        """
        return serving.assess(self.trained, split)

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        histories: History | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
        filter_seen: bool | None = None,
    ) -> pd.DataFrame:
        """Returns each user's best items: user, rank, item, score, and title where known.

        A user of whom nothing is known gets popular items. The table then has one more column,
        ``fallback``, which marks them.

        Args:
            users: Whom to serve. By default those in `histories`, or else everyone.
            k: Most items a user.
            histories: A table of events, a list of items, or ``{user: items}``. They are added,
                for this call only, to what the model holds of those users.
            allow: The only items that may be recommended.
            deny: Items that may not be.
            filter_seen: Whether to leave out what a user already has. By default, as trained.
        """
        options = {"allow": allow, "deny": deny, "filter_seen": filter_seen}
        return _whole(self.stream(users, k, histories=histories, **options))

    def stream(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        histories: History | None = None,
        **options: Any,
    ) -> Iterator[pd.DataFrame]:
        """Like `recommend`, in tables of bounded size. See `serving.write_recommendations`."""
        trained = self.trained
        return serving.recommend(trained, serving.ask(trained, users, histories), k, **options)

    def rank(
        self, candidates: Ids, users: Ids | None = None, *, histories: History | None = None
    ) -> pd.DataFrame:
        """Orders all of the given items, seen and unavailable ones too, as `recommend` would.

        Args:
            candidates: Items for every user, or a table of users and their own items.
            users: Whom to serve. By default those in `histories`, or in that table, or everyone.
            histories: As for `recommend`.
        """
        return _whole(serving.rank(self.trained, candidates, users, histories))

    def explain(
        self,
        user: str | int | None = None,
        item: Ids | None = None,
        *,
        history: History | None = None,
        k: int = 10,
    ) -> Report:
        """Splits scores into the paths behind them. Print the result, or call its `to_html`.

        Args:
            user: Whose scores.
            item: One or more items. By default, the user's best `k`.
            history: Events of a stranger, or fresh ones of `user`.
            k: How many recommendations to explain.
        """
        return explain(self.trained, user, item, history, k)

    def complete(self, head: str | int, relation: str, k: int = 10) -> pd.DataFrame:
        """Proposes facts that the graph lacks: head, relation, rank, tail, score.

        The model must have been trained with the setting ``completion``.
        """
        return serving.complete(self.trained, head, relation, k)

    def evaluate_facts(self, facts: Corpus | Source) -> dict[str, Any]:
        """Returns the filtered MRR and Hits@k of the tails of facts that the model was not given.

        Args:
            facts: A table of triples, or the data set from which some were taken before training.
        """
        return serving.assess_facts(self.trained, facts)

    def similar(self, items: Ids, k: int = 10) -> pd.DataFrame:
        """Returns each item's nearest: item, rank, similar, score (a cosine), and title."""
        return serving.similar(self.trained, items, k)

    def item_vectors(self) -> pd.DataFrame:
        """Returns a vector for each item, indexed by id."""
        return serving.item_vectors(self.trained)

    def user_vectors(
        self, users: Ids | None = None, *, histories: History | None = None
    ) -> pd.DataFrame:
        """Returns vectors whose inner product with an item's is its score, less paths."""
        trained = self.trained
        return serving.user_vectors(trained, serving.ask(trained, users, histories))

    def export(self, folder: PathLike) -> list[Path]:
        """Writes all item and user vectors as Parquet, and returns the two paths."""
        return serving.export(self.trained, folder)

    def observe(self, events: History) -> Self:
        """Adds events to users' histories, without training. Unknown items are skipped."""
        with self._changing:
            serving.observe(self.trained, events)
        return self

    def add_items(
        self,
        items: Source | None = None,
        kg: Source | None = None,
        links: Source | None = None,
        *,
        features: Features | None = None,
        available_column: str | None = None,
    ) -> Self:
        """Adds items and their facts, without training. The old items keep their scores.

        Args:
            items: An item table. It may also change the titles and availability of old items.
            kg: Facts about those items.
            links: Those items, and the entities of `kg` that they are.
            features: Their dense features, if the model was trained with such.
            available_column: The column of `items` that says what may be recommended, unless it
                was named in training.
        """
        with self._changing:
            self._trained = self.trained.with_items(
                available_column, items=items, kg=kg, links=links, features=features
            )
        return self

    def forget(self, users: Ids) -> Self:
        """Erases these users' ids and histories. The weights stay as they were trained."""
        with self._changing:
            self._trained = self.trained.without_users(as_ids(users))
        return self

    def save(self, path: PathLike, *, histories: bool = True) -> None:
        """Saves to a folder, atomically. Without `histories`, it holds no user id and no event.

        Of the processes of `torchrun`, only the first writes.
        """
        trained = self.trained if histories else self.trained.without_users()
        serving.save(trained, path, __version__)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        device: str = "auto",
        model: models.Named | None = None,
        encoder: torch.nn.Module | None = None,
    ) -> Self:
        """Loads a saved model. Nothing that its folder names is ever imported.

        Args:
            path: The folder.
            device: ``auto``, ``cpu``, ``cuda`` or ``cuda:N``.
            model: Its class, if that is your own.
            encoder: A module of the shape of its custom encoder, if it has one.
        """
        trained = serving.load(path, device, model, encoder)
        recommender = cls(trained.blueprint, **trained.settings)
        recommender._trained = trained
        return recommender


def _run(checkpoint: PathLike | None, resume: bool, progress: bool) -> dict[str, Any]:
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint to go on from")
    return {"checkpoint": checkpoint and Path(checkpoint), "resume": resume, "progress": progress}


def _whole(tables: Iterator[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = tables
    return pd.concat([first, *rest], ignore_index=True) if rest else first
