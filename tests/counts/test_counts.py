"""Each count against a loop over the events."""

import math
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest

from hsrec_geo.counts import Counts, Entries, Log
from hsrec_geo.counts.log import END
from hsrec_geo.counts.merged import MergedTallies
from hsrec_geo.counts.people import REACH
from hsrec_geo.counts.request import Request
from hsrec_geo.counts.tallies import LogTallies, Summary
from hsrec_geo.counts.terms.people import PeopleTerm
from hsrec_geo.counts.terms.trend import TrendTerm
from hsrec_geo.counts.trend import best_half_life, leaders
from hsrec_geo.counts.words import Words

ITEMS, LIVES = 20, np.array([np.inf, 50.0, 2.0])
NO_WORDS = Words(np.full(ITEMS, None), np.full(ITEMS, None), ITEMS)


def log_of(rows, items=ITEMS):
    user, time, item, target = map(np.array, zip(*sorted(rows, key=lambda r: r[:2]), strict=True))
    step = np.unique(user * 10**6 + time, return_inverse=True)[1]
    return Log(user, item, time, step, target.astype(bool), items)


def counts_of(rows):
    return Counts.of(LogTallies(log_of(rows), LIVES), NO_WORDS)


@pytest.fixture(params=range(3))
def rows(request):
    rng = np.random.default_rng(request.param)
    return [(*rng.integers([6, 60, ITEMS - 2]).tolist(), rng.random() < 0.8) for _ in range(200)]


def pairs(counts, until):
    found = defaultdict(lambda: np.zeros(3))
    for source, other, value in zip(
        *(x.T for x in counts.neighbours(np.arange(ITEMS), until).entries()), strict=True
    ):
        found[source, other] += value
    return {pair: pytest.approx(value.tolist(), abs=1e-4) for pair, value in found.items()}


def test_entries_add_up_and_are_found():
    rng = np.random.default_rng(0)
    row, item, value = (
        np.sort(rng.integers(4, size=60)),
        rng.integers(9, size=60),
        rng.random((2, 60)),
    )
    dense = np.zeros((2, 5, 9))
    np.add.at(dense, (slice(None), row, item), value)
    summed = Entries(row, item, value, (5, 9)).summed()
    assert summed.at(np.tile(np.arange(9), (5, 1))) == pytest.approx(dense, abs=1e-5)
    best = summed.best_items(summed.value[0], 3)
    assert np.sort(best).tolist() == [*np.sort(dense[0, :4].argsort()[:, -3:]).tolist(), [-1] * 3]


@pytest.mark.parametrize("now", [-1, 0, 31, 59, 100])
def test_decayed_counts(rows, now):
    expected = np.zeros((3, ITEMS))
    for _, time, item, target in rows:
        expected[:, item] += target * (time <= now) * 0.5 ** (max(now - time, 0) / LIVES)
    counts, total = counts_of(rows).decayed(np.arange(ITEMS)[None], np.array([now]))
    assert counts[:, 0] == pytest.approx(expected, abs=1e-4)
    assert total[:, 0] == pytest.approx(expected.sum(1), abs=1e-3)


def test_an_items_events_repeats_and_first_time(rows):
    past = [row for row in rows if row[1] <= 30]
    events, repeats, first = counts_of(rows).logged.events(np.arange(ITEMS), 30)
    for item, count in Counter(row[2] for row in past).items():
        own = [row for row in past if row[2] == item]
        assert (events[item], first[item]) == (count, min(row[1] for row in own))
        assert repeats[item] == count - len({row[0] for row in own})


@pytest.mark.parametrize("until", [20, END])
def test_paths_through_people(rows, until):
    log, expected = (
        log_of([row for row in rows if row[1] <= until]),
        defaultdict(lambda: np.zeros(3)),
    )
    for one in range(len(log)):
        for other in range(max(0, one - REACH), min(len(log), one + REACH + 1)):
            if log.user[one] == log.user[other] and log.item[one] != log.item[other]:
                apart = log.step[other] - log.step[one]
                channel = 0 if apart > 0 else 1 if apart else 2
                expected[log.item[one], log.item[other]][channel] += 1 / max(abs(apart), 1)
    assert {pair: x.tolist() for pair, x in expected.items()} == pairs(counts_of(rows), until)


def test_observed_events_count_as_logged_ones_do_and_a_summary_keeps_them(rows):
    whole, log, items = counts_of(rows), log_of(rows), np.arange(ITEMS)[None]
    fresh = np.flatnonzero(log.time > 45)
    live = counts_of([row for row in rows if row[1] <= 45]).observing(log, fresh, log.time[fresh])
    summary = Counts.of(Summary(live.summary(pairs=True), LIVES, ITEMS), NO_WORDS)
    for counts, now in ((live, 50), (live, 70), (summary, 70)):
        found, expected = (own.decayed(items, np.array([now]))[0] for own in (counts, whole))
        assert found == pytest.approx(expected, abs=1e-4)
        assert {k: x.expected for k, x in pairs(counts, now).items()} == pairs(whole, now)


def test_a_huge_basket_takes_memory_in_step_with_its_lines():
    def peak(lines):
        log = log_of([(0, 0, item, True) for item in range(lines)], lines)
        tracemalloc.start()
        found = LogTallies(log, LIVES).people(END)(np.arange(0, lines, 50)).entries()[0]
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.bincount(found).max() == 2 * REACH
        return size - 4 * lines * min(256, lines // 50)  # A table of places, mostly never touched.

    assert peak(20_000) < 12 * peak(2_000)


def test_words_are_the_cosine_by_idf_and_new_items_change_no_old_value():
    titles = ["Red mug", "RED MUG, large", "Blue mug", "Tea towel", "Oak tray", "Jam pot", None]
    texts = np.full(8, None)
    words = Words(np.array(titles), texts[:7], 7)
    twice, thrice, once = (math.log(8 / holders) ** 2 for holders in (2, 3, 1))
    shared = 2 * twice + thrice
    expected = {
        1: shared / math.sqrt(shared * (shared + 2 * once)),
        2: thrice / math.sqrt(shared * (thrice + 2 * once)),
    }
    grown = Words(np.array([*titles, "Red jam pot"]), texts, 7)
    for own in (words, grown):
        _, other, value = own.neighbours(np.array([0])).entries()
        found = dict(zip(other.tolist(), value[0].tolist(), strict=True))
        assert {item: found[item] for item in expected} == pytest.approx(expected)
    assert (7 in found, set(words.shared(0, 1))) == (True, {"red", "mug", "red mug"})


@pytest.mark.parametrize(("lifetime", "expected"), [(50, 10.0), (10**9, 10_000.0)])
def test_the_half_life_follows_how_fast_items_age(lifetime, expected):
    time = np.arange(2_000)
    item = time // lifetime * 20 + np.random.default_rng(0).zipf(1.5, len(time)) % 20
    assert best_half_life(item, time, np.array([10_000.0, 10.0])) == expected


@pytest.mark.parametrize(("catalogue", "table"), [(ITEMS, 10**6), (5_000, 10**6), (5_000, 0)])
@pytest.mark.parametrize("grid", [1, 10**6])
def test_path_terms_sum_their_paths_under_each_weight(rows, monkeypatch, catalogue, table, grid):
    monkeypatch.setattr("hsrec_geo.counts.terms.paths._GRID", grid)
    monkeypatch.setattr("hsrec_geo.counts.entries.LARGEST_TABLE", table)
    counts = Counts.of(LogTallies(log_of(rows, catalogue), LIVES), NO_WORDS)
    histories = [[3, 1, 1, 4], [], [2, 5]]
    row = np.repeat(np.arange(3), [4, 0, 2])
    step, end, yes = np.array([0, 1, 2, 2, 3, 4]), np.full(3, END), np.ones(6, bool)
    cart, item = np.array([False, False, True]), np.array([3, 1, 1, 4, 2, 5])
    term = PeopleTerm(Request(row, item, step, step, yes, yes[:3], cart, None, end, end, counts))

    expected = np.zeros((3, 3, 3, ITEMS))
    for own, source, ago, lines in zip(
        row, item, [2, 1, 0, 0, 1, 0], [1, 1, 2, 2, 1, 1], strict=True
    ):
        events = max(1, (counts.log.item == source).sum())
        weight = np.array([ago == 0, 0.6**ago, 0.95**ago]) / math.sqrt(lines * events)
        _, others, values = counts.neighbours(np.array([source]), END).entries()
        for other, value in zip(others, values.T, strict=True):
            if cart[own] or other not in histories[own]:
                expected[:, :, own, other] += np.outer(weight, value)
    expected, asked = expected.reshape(9, 3, ITEMS), np.array([*range(ITEMS), 0, 2])
    found = term.values(np.tile(asked, (3, 1)))
    assert found == pytest.approx(np.log1p(10 * expected[..., asked]), abs=1e-5)
    for offered, merit in zip(term.candidates(), expected.sum(0), strict=True):
        assert set(offered) - {-1} == set(np.flatnonzero(merit))


@pytest.mark.parametrize("size", [0, 5, 20_000])
def test_the_leaders_are_the_commonest_items_of_each_span(size):
    items = np.random.default_rng(0).integers(300, size=size)
    for found, span in zip(leaders(items).reshape(3, -1), (256, 2048, 16_384), strict=True):
        commonest = [item for item, _ in Counter(sorted(items[-span:])).most_common(24)]
        assert found.tolist() == commonest + [-1] * (24 - len(commonest))


@pytest.mark.parametrize("now", [31, END])
def test_merged_counts_are_those_of_the_whole_log(rows, now):
    own, *others = (counts_of([row for row in rows if row[0] % 3 == n]).logged for n in range(3))

    def ask(method, *arguments):
        return [getattr(other, method)(*arguments) for other in others]

    ends, items = [other.times[-1] for other in others], np.arange(ITEMS)[None]
    merged, whole = Counts.of(MergedTallies(own, ask, ends), NO_WORDS), counts_of(rows)
    assert {k: x.expected for k, x in pairs(merged, now).items()} == pairs(whole, now)
    assert merged.latest(np.array([END])) == max(row[1] for row in rows)
    at, chosen = np.array([min(now, 70)]), whole.logged.events(items, now)[0] > 0
    for found, expected in zip(merged.decayed(items, at), whole.decayed(items, at), strict=True):
        assert found == pytest.approx(expected, abs=1e-3)
    found, expected = (np.stack(x.logged.events(items, now)) * chosen for x in (merged, whole))
    assert (found == expected).all()
    assert set(merged.trending(np.array([70]))[0]) - {-1} == {row[2] for row in rows}


def test_observed_pairs_bring_a_bounded_number_of_further_neighbours():
    rows = [
        (user, time, item, True) for user in range(99) for time, item in enumerate([0, user + 1])
    ]
    rows += [(100, 0, 0, True), (100, 1, 77, True), (101, 0, 100, True)]
    log = log_of(rows, 101)
    logged = Counts.of(LogTallies(log_of(rows[-1:], 101), LIVES), NO_WORDS)
    fresh = np.arange(len(log) - 1)
    live = logged.observing(log, fresh, log.time[fresh])
    _, other, value = live.neighbours(np.array([0]), END).entries()
    assert dict(zip(other, value[0], strict=True)) == dict.fromkeys(range(1, 4 * REACH), 1) | {
        77: 2
    }


def test_trends_that_are_kept_are_those_of_the_time_asked(rows):
    def fresh():
        return Counts.of(LogTallies(log_of(rows), 2.0 ** np.arange(7)), NO_WORDS)

    counts, items, yes = fresh(), np.arange(ITEMS)[None], np.ones(1, bool)

    def values(counts, time, items):
        zero, at = np.zeros(1, np.int64), np.array([time])
        request = Request(zero, zero, zero, zero, yes, yes, ~yes, at, at, at, counts)
        return TrendTerm(request).values(items)

    for time in (50, 50, 20):
        for some in np.split(items, 4, axis=1):
            assert (values(counts, time, some) == values(fresh(), time, some)).all()
        assert counts.memo["trend"].values is not None
