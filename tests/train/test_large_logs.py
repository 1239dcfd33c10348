import tempfile

import pytest
from torch.testing import assert_close

from hsrec_geo import Dataset
from hsrec_geo.evaluation import evaluate
from hsrec_geo.loader import shards
from hsrec_geo.ranking import Ranker


@pytest.fixture
def large(ring, monkeypatch):
    """A copy of the ring that counts as a large log."""
    monkeypatch.setattr(shards, "BLOCK_EVENTS", 100)
    return Dataset.from_graph(ring.graph)


def test_blocks_learn_and_resume_and_the_log_waits_unchanged_on_the_disk(train, large, tmp_path):
    before, split = large.interactions, large.split("last-step")
    settings = {"dim": 16, "dropout": 0, "learning_rate": 0.03, "batch_events": 32, "patience": 99}
    whole, _ = train("sasrec", split, epochs=8, **settings)
    assert evaluate(Ranker(whole), split, split.test, negatives=1)["full"]["mrr@10"] > 0.7
    assert large.interactions.time.data_ptr() != before.time.data_ptr()
    assert_close(vars(large.interactions), vars(before))
    for epochs in (2, 8):
        run = {"checkpoint": tmp_path / "run", "resume": True}
        resumed, _ = train("sasrec", split, epochs=epochs, **settings, **run)
    assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_without_a_temporary_folder_the_log_stays_in_memory(train, large, monkeypatch, caplog):
    train("sasrec", large.split("last-step"))  # torch's own imports need that folder.
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    assert train("sasrec", large.split("last-step"))[1].best_epoch == 1
    assert "stay in memory" in caplog.text
