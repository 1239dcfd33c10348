import gzip
import zipfile
from io import BytesIO

import pytest


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch, tmp_path):
    """No test may touch the user's cache, or reach a server that it did not start."""
    from requests import Session

    send = Session.send

    def send_locally(session, request, **options):
        assert request.url.startswith("http://127.0.0.1:"), request.url
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(Session, "send", send_locally)
    monkeypatch.setenv("HSREC_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    """Writes files, compressed if their names say so. An archive is given as a dictionary."""

    def pack(name, content):
        if isinstance(content, dict):
            with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
            return buffer.getvalue()
        content = content.encode() if isinstance(content, str) else content
        return gzip.compress(content) if name.endswith(".gz") else content

    def folder(files, place="data"):
        for name, content in files.items():
            path = tmp_path / place / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(name, content))
        return tmp_path / place

    return folder


@pytest.fixture(scope="session")
def facts_of():
    """Returns a data set's facts under its own ids."""

    def facts_of(data):
        def name(node):
            return [*data.items.ids(), *data.entities.ids()][node]

        facts, relations = data.facts, list(data.relations.values())
        rows = zip(facts.head, facts.relation, facts.tail, strict=True)
        return {(name(head), relations[relation], name(tail)) for head, relation, tail in rows}

    return facts_of


@pytest.fixture(scope="session")
def events_of():
    """Returns user, item and rating of a data set's events, or of those under a mask."""

    def events_of(data, mask=slice(None)):
        events = data.interactions
        columns = [data.users.ids(events.user[mask]), data.items.ids(events.item[mask])]
        if events.rating is not None:
            columns.append(events.rating[mask].tolist())
        return list(zip(*columns, strict=True))

    return events_of
