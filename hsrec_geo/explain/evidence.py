"""What the user and other people have done, in sentences whose numbers come from the events."""

import re
from datetime import datetime, timedelta

import numpy as np

from hsrec_geo.data import Corpus
from hsrec_geo.explain import wording
from hsrec_geo.explain.others import Others
from hsrec_geo.loader import Query

FEWEST_PEOPLE = 5
"""A smaller count of other people could point to one of them, and is never shown."""

_HOUR = 3600 * 10**9
_SPANS = {"hour": _HOUR, "24 hours": 24 * _HOUR, "7 days": 168 * _HOUR, "30 days": 720 * _HOUR}
_PURCHASE = re.compile("purchas|buy|bought|order|transaction", re.IGNORECASE)


def as_datetime(nanoseconds: int) -> datetime:
    """A Unix time, in UTC."""
    return datetime(1970, 1, 1) + timedelta(microseconds=nanoseconds // 1000)


def verb_for(corpus: Corpus) -> str:
    """``bought`` where the target events are purchases, or else ``chose``."""
    schema = corpus.schema
    if schema.target:
        return "bought" if all(map(_PURCHASE.search, schema.target)) else "chose"
    return "bought" if schema.order_column or schema.quantity_column else "chose"


class OwnEvents:
    """The whole history of one request.

    Attributes:
        rating: Each event's rating, or NaN.
    """

    def __init__(self, corpus: Corpus, query: Query) -> None:
        history, events = query.history, query.history.events
        own = slice(int(history.start), int(history.end))
        columns = events.item, events.time, events.step, events.kind, events.target
        self.item, self.time, self.step, self.kind, self.target = (
            column[own].cpu().numpy() for column in columns
        )
        self.rating = np.full(len(self), np.nan) if query.rating is None else query.rating[own]
        self.cart_start = len(self) - (0 if query.cart is None else int(query.cart))
        self.corpus, self.timed = corpus, bool(history.timed)

    def __len__(self) -> int:
        return len(self.item)

    def sentence(self, item: int, name: str, *, when: bool = False) -> str:
        """``you bought Tea 3 times (rated 4)``. Lines of one basket count once."""
        every = np.flatnonzero(self.item == item)
        if not len(every):
            return f"you have not had {name}"
        if every[-1] >= self.cart_start:
            return f"your cart holds {name}"
        chosen = every[self.target[every]]
        own = chosen if len(chosen) else every[self.kind[every] == self.kind[every[-1]]]
        times = self.time[own[np.unique(self.step[own], return_index=True)[1]]]
        if len(chosen):
            words = f"you {verb_for(self.corpus)} {name}"
        else:
            kind = wording.printable(str(self.corpus.event_types.ids(self.kind[own[0]])))
            words = f'your history has {name} as "{kind}"'
        words += f" {len(times):,} times" if len(times) > 1 else " once" if when else ""
        if when and self.timed:
            words += _rhythm(times)
        if len(rated := self.rating[every][~np.isnan(self.rating[every])]):
            words += f" (rated {rated[-1]:g})"
        return words


def _rhythm(times: np.ndarray) -> str:
    last = as_datetime(int(times[-1])).date()
    if len(times) == 1:
        return f", on {last}"
    gap = wording.duration(int(times[-1] - times[0]) / (len(times) - 1) / 1e9)
    return f", about every {gap}, last on {last}" if gap and len(times) > 2 else f", last on {last}"


def trend(others: Others, item: int) -> str:
    """How many others chose an item: in the shortest span that had enough of them, and in all."""
    corpus = others.store.corpus
    if not others.known:
        return "how much it has been chosen lately"
    did, total = f"other people {verb_for(corpus)} it", others.people(item)
    if total < FEWEST_PEOPLE:
        return f"fewer than {FEWEST_PEOPLE} {did}"
    if not corpus.timed:
        return f"{total:,} {did}"
    until, spans = wording.moment(as_datetime(others.now)), list(_SPANS)
    for span in spans[others.store.dates_only :]:
        if (count := others.people(item, _SPANS[span])) >= FEWEST_PEOPLE:
            return f"{count:,} {did} in the {span} to {until}, and {total:,} in all"
    return f"fewer than {FEWEST_PEOPLE} {did} in the {spans[-1]} to {until}, but {total:,} in all"


def shared_words(corpus: Corpus, item: int, shared: list[str], most: int = 3) -> str:
    """The first few of the `shared` words and pairs that do not overlap, as `item` spells them."""
    text = f"{corpus.titles[item] or ''} {corpus.texts[item] or ''}".lower()
    patterns = {word: r"[^\w,]*".join(map(re.escape, word.split())) for word in shared[: 4 * most]}
    # "t-light" is better than the "t" of it, but some scripts have no spaces.
    for form in (r"(?<![\w'-]){}(?![\w'-])", "{}"):
        found = ((word, re.search(form.format(own), text)) for word, own in patterns.items())
        if spelled := {word: match[0] for word, match in found if match}:
            break
    pairs = {word: pair for pair in reversed(spelled) if " " in pair for word in pair.split()}
    chosen: list[str] = []
    for word in spelled:
        best = pairs.get(word, word)  # A pair says more than either of its words.
        if set(best.split()).isdisjoint(" ".join(chosen).split()):
            chosen.append(best)
    return ", ".join(spelled[word] for word in chosen[:most]) or "".join(shared[:1])
