from collections import Counter
from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
import torch

from hsrec_geo import InputError
from hsrec_geo.loader import Statistics, WindowLoader, shards, statistics
from hsrec_geo.loader.shards import ShardLoader, deal

LENGTHS = [40, 0, 1, *np.random.default_rng(0).integers(2, 9, 30).tolist()]
ROWS = np.split(np.random.default_rng(1).integers(300, size=sum(LENGTHS)), np.cumsum(LENGTHS)[:-1])


@pytest.fixture
def everyone(histories_of):
    return histories_of([row.tolist() for row in ROWS])


def without_last(everyone):
    train = torch.ones_like(everyone.events.target)
    return train.index_fill_(0, everyone.end[everyone.length > 0] - 1, False)


def dealt(everyone, processes):
    train = without_last(everyone)
    counts = everyone.events.item[train].bincount(), (everyone.length - 1).clamp(min=0)
    return deal(everyone, train, *counts, processes)


@pytest.mark.parametrize("batch_events", [1, 16])
@pytest.mark.parametrize("processes", [1, 3])
def test_shards_teach_every_training_event_once_in_equally_many_steps(
    everyone, monkeypatch, processes, batch_events
):
    monkeypatch.setattr(shards, "BLOCK_EVENTS", 30)
    windows = partial(WindowLoader, max_length=5, batch_events=batch_events, shuffle_ties=True)
    taught, steps = Counter(), set()
    for shard in dealt(everyone, processes):
        assert len(shard.blocks) > 1
        count, epoch = ShardLoader(shard, batch_events, windows, torch.device("cpu")).epoch(2)
        epoch = list(epoch)
        steps |= {count, len(epoch)}
        for lesson in (part for parts in epoch for part in parts):
            assert lesson.batch.item.dtype == lesson.batch.kind.dtype == torch.int64
            user = lesson.batch.user[:, None].expand_as(lesson.target)
            columns = (x[lesson.counts].tolist() for x in (user, lesson.batch.item, lesson.target))
            taught.update(zip(*columns, strict=True))
    pairs = ((u, row[n], row[n + 1]) for u, row in enumerate(ROWS) for n in range(len(row) - 2))
    assert (taught, len(steps)) == (Counter(pairs), 1)


def test_a_shard_holds_its_own_training_events_alone_in_narrow_columns(everyone):
    held = [shard.blocks[0] for shard in dealt(everyone, 2)]
    for block in held:
        wanted = np.concatenate([ROWS[user][:-1] for user in block.user])
        assert (block.events.item.tolist(), block.events.item.dtype) == (list(wanted), torch.int16)
    assert sorted(torch.cat([block.user for block in held]).tolist()) == list(range(len(ROWS)))


def test_more_processes_than_users_are_refused(everyone):
    with pytest.raises(InputError, match="at most as many devices"):
        dealt(everyone, 40)


def test_statistics_are_the_same_block_by_block(everyone, histories_of, monkeypatch):
    monkeypatch.setattr(statistics, "_LATEST", 40)
    wanted = Statistics.of(histories_of([row[:-1].tolist() for row in ROWS]))
    monkeypatch.setattr(statistics, "BLOCK_EVENTS", 30)
    assert asdict(Statistics.of(everyone, without_last(everyone))) == asdict(wanted)
