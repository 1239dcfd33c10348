import pytest

from hsrec_geo.cli import layout

pytestmark = pytest.mark.parametrize("show", [layout.table, layout.long_table])


def test_columns_line_up_by_the_width_of_their_characters(show, capsys):
    show([("東京", 7, "", "a"), ("b", 1234, "", ""), ("Lée\x1b\n", "", "", "c")], right=(1,))
    assert capsys.readouterr().out.splitlines() == [
        "東京     7    a",
        "b     1234",
        "Lée           c",
    ]


def test_no_cell_is_cut_short_or_read_as_markup(show, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    row = ("[bold]a[/b] :smile:", " ".join(["word"] * 2000), "x" * 500)
    show([row])
    assert capsys.readouterr().out == "  ".join(row) + "\n"
