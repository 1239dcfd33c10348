"""Generated film viewings whose structure is known."""

import numpy as np
import pandas as pd

from hsrec_geo.errors import InputError

_FILMS_PER_DIRECTOR = 12
_SHORTEST_HISTORY = 3
_DRIFT = 0.2  # The chance, at each event, of moving on to another director.
_SAME_GENRE = 0.7  # The chance that this is the next director of the same genre.
_NOISE = 0.1  # The share of events that follow popularity alone.
_HUB, _HUB_SHARE = "Drama", 0.5
_START, _YEAR, _MEAN_GAP = 1_700_000_000, 365 * 86_400, 2 * 86_400

_GENRES = "Comedy Thriller Western Fantasy Mystery Romance Musical Adventure"
_ADJECTIVES = (
    "Silent Crimson Hidden Last Golden Broken Distant Frozen Burning Hollow Midnight Paper Velvet"
    " Wandering Electric Forgotten Restless Copper Endless Secret Painted Sleeping Bitter Little"
)
_NOUNS = (
    "Harbour Orchard Signal Lantern Frontier Tide Compass Garden Meridian Carnival Bridge Comet"
    " Letter Island Mirror Summit Engine Meadow Voyage Archive Canyon Parade Lighthouse Station"
)
_GIVEN_NAMES = "Arlo Brisa Corin Delphi Emrys Fenna Galen Halla Ivo Juno Kesta Lior Mirel Novi Orla"
_SURNAMES = (
    "Quillmoor Vantreck Ossendale Thrumley Zelvane Marrowick Pellagrove Drossfeld Ulverine"
    " Kestrane Yarrowby Fennimark Brindlow Sarnovek"
)


def synthetic(
    users: int = 1_000,
    items: int = 600,
    mean_length: float = 20,
    repeats: float = 0.0,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Generates viewers who follow a director for a while, then drift to another.

    A viewer goes through a director's films in order, from one drawn by popularity, and usually
    moves on to the next director of the same genre. So the sequence tells what comes next, and the
    graph tells it for rare films too. A tenth of the events is noise, popularity follows a power
    law, and half of all films share one genre that means nothing.

    Args:
        users: The number of viewers.
        items: The number of films.
        mean_length: About how many events a viewer has, in a catalogue far larger than that.
        repeats: About what share of events returns to a film that the viewer has seen.
        seed: The same seed gives the same tables.

    Returns:
        Events (``user``, ``item``, ``time`` in Unix seconds), facts (``head``, ``relation``,
        ``tail``) and items (``item``, ``title``).
    """
    if users < 1 or items < 1 or mean_length < _SHORTEST_HISTORY or not 0 <= repeats < 1:
        raise InputError("synthetic needs users, items, mean_length >= 3 and 0 <= repeats < 1")
    rng = np.random.default_rng(seed)
    directors = max(items // _FILMS_PER_DIRECTOR, 1)
    user, film = _viewings(rng, users, items, directors, mean_length * (1 - repeats))
    user, film = _repeat(rng, user, film, repeats)
    elapsed = rng.geometric(1 / _MEAN_GAP, len(user)).cumsum()
    time = _START + rng.integers(_YEAR, size=users)[user] + elapsed - elapsed[_run_start(user)]

    # Shuffled, so that an id says nothing of its film's director.
    ids = pd.Index(rng.permutation(items) + 1).astype(str).map("f{}".format)
    user_ids = pd.RangeIndex(1, users + 1).astype(str)
    events = pd.DataFrame({"user": user_ids[user], "item": ids[film], "time": time})
    titles = "The " + _names(rng, _ADJECTIVES, _NOUNS, items)
    return events, _facts(rng, ids, directors), pd.DataFrame({"item": ids, "title": titles})


def _viewings(
    rng: np.random.Generator, users: int, items: int, directors: int, mean_length: float
) -> tuple[np.ndarray, np.ndarray]:
    """Draws each viewer's distinct films. Film ``f`` is by director ``f % directors``."""
    extra = rng.geometric(1 / max(mean_length - _SHORTEST_HISTORY + 1, 1), users) - 1
    lengths = _SHORTEST_HISTORY + extra
    # Spare draws make up for those that fall on a film already seen.
    user = np.repeat(np.arange(users), lengths + lengths // 4 + 2)
    popularity = 1 / (rng.permutation(items) + 10.0)
    popularity /= popularity.sum()

    arrives = np.diff(user, prepend=-1) != 0
    drifts = arrives | (rng.random(len(user)) < _DRIFT)
    phase = drifts.cumsum() - 1
    opener = rng.choice(items, phase[-1] + 1, p=popularity)
    jumps = arrives[drifts] | (rng.random(len(opener)) > _SAME_GENRE)
    jump = _run_start(jumps.cumsum())
    director = ((opener[jump] + np.arange(len(opener)) - jump) % directors)[phase]
    place = opener[phase] // directors + np.arange(len(user)) - _run_start(phase)
    film = director + directors * (place % ((items - director - 1) // directors + 1))
    noise = rng.random(len(user)) < _NOISE
    film[noise] = rng.choice(items, noise.sum(), p=popularity)

    fresh = ~pd.Index(user * items + film).duplicated()
    user, film = user[fresh], film[fresh]
    wanted = np.arange(len(user)) - _run_start(user) < lengths[user]
    return user[wanted], film[wanted]


def _repeat(
    rng: np.random.Generator, user: np.ndarray, film: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Inserts returns to films that the viewer has seen by then."""
    latest = np.repeat(np.arange(len(user)), rng.geometric(1 - share, len(user)))
    earlier = rng.integers(_run_start(user)[latest], latest + 1)
    return user[latest], film[np.where(np.diff(latest, prepend=-1) == 0, earlier, latest)]


def _facts(rng: np.random.Generator, ids: pd.Index, directors: int) -> pd.DataFrame:
    director = np.arange(len(ids)) % directors
    names, genres = _names(rng, _GIVEN_NAMES, _SURNAMES, directors), pd.Index(_GENRES.split())
    columns = [
        (ids, "director", "director:" + names[director]),
        (ids, "genre", "genre:" + genres[director * len(genres) // directors]),
        (ids[rng.random(len(ids)) < _HUB_SHARE], "genre", f"genre:{_HUB}"),
    ]
    frames = [pd.DataFrame({"head": h, "relation": r, "tail": t}) for h, r, t in columns]
    return pd.concat(frames, ignore_index=True)


def _names(rng: np.random.Generator, first: str, second: str, count: int) -> pd.Index:
    """Draws distinct pairs of words, numbered like sequels once the pairs run out."""
    pairs = pd.Index(rng.permutation([f"{a} {b}" for a in first.split() for b in second.split()]))
    sequel, pair = np.divmod(np.arange(count), len(pairs))
    return pairs[pair].where(sequel == 0, pairs[pair] + " " + pd.Index(sequel + 1).astype(str))


def _run_start(labels: np.ndarray) -> np.ndarray:
    """Gives each element the position at which its run of equal labels starts."""
    starts = np.diff(labels, prepend=-1) != 0
    return np.flatnonzero(starts)[starts.cumsum() - 1]
