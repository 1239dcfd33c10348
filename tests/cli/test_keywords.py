import re
from pathlib import Path

import pytest

import hsrec_geo
from hsrec_geo import Dataset, InputError
from hsrec_geo.cli import main
from hsrec_geo.cli.terminal import as_flags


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


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(write, capsys):
    path = write("who,item\nann,tea\n")
    with pytest.raises(InputError, match=r"Name it with user_column=$"):
        Dataset.from_files(path)
    assert main(["inspect", str(path)]) == 1
    assert capsys.readouterr().err.endswith("Name it with --user-column\n")


@pytest.mark.parametrize("more", [[], ["--json"]])
def test_the_reasons_for_losses_name_flags(write, capsys, more):
    path = write("user,item,status\nann,tea,paid\nann,cup,cancelled\n")
    assert main(["inspect", str(path), *more]) == 0
    assert "(--status-column " in capsys.readouterr().out


def test_only_the_command_line_speaks_of_flags():
    package = Path(hsrec_geo.__file__).parent
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        assert not re.search(r"""["' ]--[a-z]""", re.sub("`.*`", "", path.read_text("utf-8"))), path
