from dataclasses import asdict, replace

import pytest

from hsrec_geo.loader import Statistics
from hsrec_geo.models import MODELS, Domain, build, configure

DATA = Statistics(events=40_000, items=1000, mean_length=30, repeat_share=0, tie_agreement=0.5)


def chosen(setting, **changes):
    config = configure("hsrec", **{setting: "auto"})
    return getattr(config.fitted(replace(DATA, **changes)), setting)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "data",
    [DATA, Statistics(1, 1, 1, 0, 0.5), Statistics(10**9, 2, 10**6, 0.99, 1)],
    ids=["usual", "tiny", "huge"],
)
def test_fitting_leaves_nothing_open(name, data):
    assert None not in asdict(configure(name).fitted(data)).values()


def test_what_was_asked_for_stays_even_if_it_is_zero_or_false():
    asked = {"dropout": 0, "filter_seen": False, "shuffle_ties": False, "layers": 3, "negatives": 7}
    assert asdict(configure("hsrec", **asked).fitted(DATA)).items() >= asked.items()


def test_seen_items_are_filtered_unless_people_return_to_them():
    filtered = [chosen("filter_seen", repeat_share=share) for share in (0, 0.002, 0.1, 0.9)]
    assert filtered == [True, True, False, False]


def test_sparse_data_gets_more_dropout():
    rates = [chosen("dropout", events=1000 * each) for each in (1, 50, 1000, 100_000)]
    assert rates[0] > rates[1] > rates[2] == rates[3] > 0


@pytest.mark.parametrize(
    ("setting", "sparse", "dense"),
    [
        ("lookahead", 0.3, 0),
        ("table_pace", 3, 1),
        ("table_decay", 10, 2),
        ("own_dropout", 0.1, 0.01),
    ],
)
def test_help_for_rare_items_fades_as_the_data_gets_denser(setting, sparse, dense):
    values = [chosen(setting, events=n * 100, items=100) for n in (2, 12, 30, 60, 5000)]
    assert values[0] == values[1] == sparse > values[2] > dense == values[3] == values[4]


def test_batches_grow_with_the_data_up_to_a_bound():
    sizes = [chosen("batch_events", events=events) for events in (10, 40_000, 10**8, 10**9)]
    assert sizes[0] < sizes[1] < sizes[2] == sizes[3]


def test_only_dense_data_gets_wider_vectors():
    assert [chosen("dim", events=n * 100, items=100) for n in (10, 100, 1000)] == [64, 64, 128]


def test_short_histories_get_fewer_blocks():
    assert chosen("layers", mean_length=5) < chosen("layers", mean_length=200)


def test_negatives_suit_the_loss():
    losses = ["bce", "bpr", "softmax", "sampled-softmax"]
    counts = [configure("sasrec", loss=loss).fitted(DATA).negatives for loss in losses]
    assert counts[:2] == [1, 1]
    assert min(counts[2:]) >= 100


@pytest.mark.parametrize(
    ("whole_steps", "agreement", "shuffled"),
    [(True, 0.5, True), (True, 1, True), (False, 0.5, True), (False, 0.95, False)],
)
def test_ties_keep_their_order_only_if_it_is_shared_and_asked_about(
    whole_steps, agreement, shuffled
):
    config = configure("hsrec").fitted(replace(DATA, tie_agreement=agreement), whole_steps)
    assert config.shuffle_ties == shuffled


def test_a_model_needs_a_fitted_config(typed_shop):
    with pytest.raises(ValueError, match="fitted"):
        build("sasrec", configure("sasrec", dropout="auto"), Domain.of(typed_shop))


def test_a_figure_from_few_users_gets_more_patience():
    waits = [
        configure("hsrec").fitted(DATA, validation_users=users).patience for users in (2000, 4096)
    ]
    assert waits[0] > waits[1]


def test_dense_data_gets_more_patience():
    sparse, dense = (
        configure("hsrec").fitted(replace(DATA, events=events), validation_users=4096).patience
        for events in (20_000, 200_000)
    )
    assert dense > sparse
