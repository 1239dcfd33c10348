import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "sampler.md"


def test_the_manual_runs_and_prints_what_it_says(capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (user \d.*)", code)
