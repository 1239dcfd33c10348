import ast
import configparser
import re
import subprocess
import sys
from pathlib import Path

import grimp
import networkx as nx
import pytest

import hsrec_geo

ROOT = Path(__file__).parents[1]

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys, threading, warnings

def refuse(event, arguments):
    if event.startswith("socket.") and event not in LOCAL:
        print(event, arguments)  # A library may swallow the error.
        raise OSError("no network")

# urllib3 binds a socket to the loopback address, to learn whether there is IPv6.
LOCAL = {"socket.__new__", "socket.bind", "socket.gethostname"}
sys.addaudithook(refuse)

import hsrec_geo

for module in pkgutil.walk_packages(hsrec_geo.__path__, "hsrec_geo."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
assert threading.active_count() == 1

try:
    warnings.warn("the user's own", DeprecationWarning)
except DeprecationWarning:
    print("still an error")
"""


def test_importing_is_silent_and_leaves_torch_alone():
    code = "import sys, hsrec_geo; hsrec_geo.InputError; assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_no_module_warns_or_reaches_for_the_network_when_imported():
    command = [sys.executable, "-W", "error", "-c", IMPORT_EVERYTHING]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stderr, result.stdout, result.returncode) == ("", "still an error\n", 0)


def test_importing_and_training_leave_the_process_as_it_was():
    code = """
import ctypes, warnings, torch_geometric, lightning_fabric, pandas, pydantic, scipy.sparse
before, ctypes.CDLL = list(warnings.filters), None
from hsrec_geo import Dataset, Recommender
assert warnings.filters == before
Recommender(epochs=1).fit(Dataset.from_frames(pandas.DataFrame({"user": 1, "item": [1, 2, 3]})))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_package_that_is_imported_is_declared():
    imported = set()
    for file in (ROOT / "hsrec_geo").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])

    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    extras = setup["options.extras_require"]
    lines = setup["options"]["install_requires"] + "".join(extras.values())
    declared = set(
        re.findall(r"^(\w+)>=", lines.replace("-cpu", "").replace("-", "_"), re.MULTILINE)
    )
    assert imported - sys.stdlib_module_names - {"hsrec_geo"} <= declared


def test_an_install_for_serving_has_the_bounds_of_a_full_one():
    listed = re.findall(r"^\w.*", (ROOT / "requirements-serving.txt").read_text(), re.MULTILINE)
    assert "onnxruntime" in str(listed)
    assert set(listed) <= set(map(str.strip, (ROOT / "setup.cfg").read_text().splitlines()))


def test_no_files_import_each_other_in_a_circle():
    # grimp also finds the imports within functions and under TYPE_CHECKING.
    found = grimp.build_graph("hsrec_geo", cache_dir=None)
    imports = nx.DiGraph(
        {a: list(found.find_modules_directly_imported_by(a)) for a in found.modules}
    )
    assert imports.has_edge("hsrec_geo.study.tuning", "hsrec_geo.study.proposer")
    assert [files for files in nx.strongly_connected_components(imports) if len(files) > 1] == []


def test_public_names_are_listed_before_they_are_loaded():
    assert {"Dataset", "Recommender", "InputError"} <= set(dir(hsrec_geo))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Recomender"):
        hsrec_geo.Recomender  # noqa: B018
