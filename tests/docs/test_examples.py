"""Each page's blocks run in order, in a folder of generated files.

A `text` or `json` block straight after one that runs is what that one prints. Training gives other
numbers on another processor, so decimals are not compared.
"""

import configparser
import json
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from hsrec_geo.cli import main
from hsrec_geo.cli.parser import parse
from hsrec_geo.datasets import downloads
from hsrec_geo.models import Config

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
WITH_OUTPUT = re.compile(rf"{FENCE.pattern}(?:\n```(text|json)\n(.*?)^```\n)?", FENCE.flags)
DECIMAL = re.compile(r"[+-]?\d+\.\d+(e-\d+)?")

# How the commands begin that no test can run. They are parsed.
NOT_RUN = (
    "make ",  # installs, or runs this suite
    "pip install ",
    "python -m benchmarks.",  # real data, for hours
    "hsrec train DIR/amazon-beauty/",  # real data
    "hsrec train events.csv --out model --devices 4",  # tests/train starts two processes
    "python examples/spark.py ",  # tests/examples starts Spark
    "torchrun --nnodes 2 ",  # two machines
)
# Pages with a block that is neither code nor its output: a synopsis, or a sample.
WITH_PLAIN_TEXT = ("cli.md", "explanations.md", "index.md", "limits.md")


class Reader:
    """Types a page's examples. `hsrec` and the web service run in this process."""

    def __init__(self, request):
        self.request, self.names, self.port = request, {"__name__": "__main__"}, None

    def python(self, code):
        """A block that begins with the name of a file is that file."""
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
            self.request.addfinalizer(lambda: sys.modules.pop(Path(file[1]).stem, None))
        else:
            exec(code, self.names)

    def sh(self, code, status):
        for line in code.replace("\\\n", " ").splitlines():
            match words := shlex.split(line, comments=True):
                case _ if line.startswith(NOT_RUN):
                    check_without_running(words)
                case ["hsrec", "serve", *arguments, "&"] | ["python", _, *arguments, "&"]:
                    self.serve(arguments)
                case ["hsrec", *arguments]:
                    assert main(arguments) == status, line
                case ["curl", url]:
                    self.curl("GET", url)
                case ["curl", url, "-d", body]:
                    self.curl("POST", url, body)
                case ["curl", "-X", method, url]:
                    self.curl(method, url)
                case _:
                    pytest.fail(f"neither run nor listed in NOT_RUN: {line}")

    def serve(self, arguments):
        self.port = self.request.getfixturevalue("serve")(*arguments).port

    def curl(self, method, url, body=None):
        ask, parts = self.request.getfixturevalue("ask"), urlsplit(url)
        status, document = ask(self.port, f"{parts.path}?{parts.query}", method, body)
        assert status == 200, document


def check_without_running(words):
    match words:
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["pip", "install", "-r", file]:
            assert (ROOT / file).exists()
        case ["pip", "install", project] | ["pip", "install", "--no-deps", project]:
            setup = configparser.ConfigParser()
            setup.read(ROOT / "setup.cfg")
            assert project in [".", *(f".[{extra}]" for extra in setup["options.extras_require"])]
        case ["python", "-m", module, *arguments]:
            check_without_running(["python", file_of(module), *arguments])
        case ["python", script, *arguments]:
            flags = {word for word in arguments if word.startswith("--")}
            assert flags <= flags_of(ROOT / script), words
        case ["torchrun", *arguments]:
            parse(arguments[arguments.index("hsrec_geo.cli") + 1 :])
        case ["hsrec", *arguments]:
            parse(arguments)
        case _:
            pytest.fail(f"not understood: {words}")


def file_of(module):
    path = ROOT.joinpath(*module.split("."))
    return path / "__main__.py" if path.is_dir() else path.with_suffix(".py")


def flags_of(script):
    """Those that it defines, and those of the benchmarks' `options` that it imports."""
    code = script.read_text()
    shared = re.findall(r"^from (benchmarks\S+) import .*\boptions\b", code, re.M)
    code += "".join(file_of(module).read_text() for module in shared)
    return set(re.findall(r'"(--[\w-]+)"', code))


def without_decimals(text, language):
    plain = json.dumps(json.loads(text), sort_keys=True) if language == "json" else text
    return DECIMAL.sub("#", plain)


@pytest.fixture
def reader(request, page, readers_files, tmp_path, monkeypatch):
    fitted = Config.fitted

    def briefly(config, *data):
        return replace(fitted(config, *data), epochs=1)

    monkeypatch.setattr(Config, "fitted", briefly)
    monkeypatch.setattr(downloads, "fetch", lambda file, _: Path("downloads", file.name))
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "reader"))
    monkeypatch.syspath_prepend(tmp_path / "reader")
    return Reader(request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_the_page_shows(page, reader, capsys):
    text = page.read_text(encoding="utf-8")
    assert len(FENCE.findall(text)) == text.count("```") / 2, "a block is indented, or not closed"
    for language, code, shown_as, shown in WITH_OUTPUT.findall(text):
        fails = shown.startswith("error: ")
        if language == "python":
            reader.python(code)
        elif language == "sh":
            reader.sh(code, status=int(fails))
        else:
            assert language in ("", "text"), code
            assert page.name in WITH_PLAIN_TEXT, f"nothing prints {code}"
        out, err = capsys.readouterr()
        if shown:
            printed = err if fails else out
            assert without_decimals(printed, shown_as) == without_decimals(shown, shown_as)


def test_the_commands_within_sentences_exist():
    text = "".join(FENCE.sub("", page.read_text(encoding="utf-8")) for page in PAGES)
    commands = re.findall(r"`((?:make|pip install|python) [^`]+)`", text)
    assert commands
    for command in commands:
        check_without_running(shlex.split(command))


def test_the_command_lines_page_has_every_command_and_flag(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            parse([*command, "--help"])
        return capsys.readouterr().out

    page, flag = (ROOT / "docs/cli.md").read_text(encoding="utf-8"), r"(?<![\w-])--[a-z-]+"
    commands = re.findall(r"^    (\w+)", help_of(), re.MULTILINE)
    assert re.findall(r"^hsrec (\w+)", FENCE.search(page)[2], re.MULTILINE) == commands
    flags = {name for command in commands for name in re.findall(rf"{flag}\b", help_of(command))}
    assert set(re.findall(rf"{flag}\b", page)) == flags - {"--help"}
