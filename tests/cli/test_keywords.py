import pytest

from hsrec_geo.cli.keywords import as_flags


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Name it with user_column=", "Name it with --user-column"),
        ('try date_format="%d/%m/%Y" or "%m/%d/%Y"', 'try --date-format "%d/%m/%Y" or "%m/%d/%Y"'),
        ("require_facts=True, min_count=5: none", "--require-facts, --min-count 5: none"),
        ("give histories=. Or (items=)", "give --history. Or (--items)"),
    ],
)
def test_keywords_become_flags(message, shown):
    assert as_flags(message) == shown


@pytest.mark.parametrize(
    "message", ['item "a target= b"', "split=train/a.csv", "user=7/a.csv", "--set epochs=3"]
)
def test_the_users_own_words_stay(message):
    assert as_flags(message) == message
