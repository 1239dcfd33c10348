"""Every limit on a size. Each lies far above real use, and turns a mistake into a quick refusal.

Events, users, items and facts are limited only by memory.
"""

from dataclasses import dataclass

from hsrec_geo.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most that there may be of something.

    Attributes:
        most: The largest count that is accepted.
        what: What is counted, as it reads after a number.
        advice: What to do about more.
    """

    most: int
    what: str
    advice: str

    def check(self, count: float, where: object) -> None:
        """Raises `InputError` if `count` is past the limit. `where` names the file or the cell."""
        if count > self.most:
            raise InputError(f"{where} has more than {self.most:,} {self.what}. {self.advice}")


@dataclass(frozen=True)
class Expansion(Limit):
    """A limit on the bytes that come of each byte of a file, beyond the first `ANY_FILE_BYTES`."""

    def check_sizes(self, unpacked: int, packed: float, where: object) -> None:
        """Checks the sizes of a whole file, or of as much as has been read."""
        self.check((unpacked - ANY_FILE_BYTES) / max(packed, 1), where)


ANY_FILE_BYTES = 2**27
"""What any file may expand to, however small it is."""

TEXT_EXPANSION = Expansion(
    200,
    "bytes of content for each byte of a compressed file",
    "Real tables expand far less: if this one is sound, unpack it first",
)
TABLE_EXPANSION = Expansion(
    1_000,
    "bytes of cells for each byte of a table",
    "Real tables expand far less: if this one is sound, pass it as a DataFrame",
)
LINE_BYTES = Limit(2**24, "bytes in a line", "Is it a table, with a line for each row?")
COLUMNS = Limit(20_000, "columns", "Give a row for each event, fact or item")
STRAY_LINES = Limit(
    1_000_000, "lines that are not rows of the table", "Remove them, or check the delimiter"
)
ID_BYTES = Limit(2**16, "bytes in an id", "Check that the column holds ids")
CELL_VALUES = Limit(100_000, "values in a cell", "Shorten the cell, or leave its column out")
EVENT_TYPES = Limit(10_000, "event types", "Check that they are types, such as view and purchase")
RELATIONS = Limit(20_000, "relations", "Check that the columns are head, relation and tail")
COPIED_FACTS = Limit(
    100_000_000,
    "copies of facts for items that share an entity",
    "Link an item only to the entity that it is",
)
UNUSED_NODES = Limit(
    10_000_000,
    "nodes of one type beyond the ends of its edges",
    "Number the nodes from 0, or give tables of ids to Dataset.from_frames",
)
FEATURES = Limit(2**16, "features for an item", "Embed them in fewer dimensions")

HEADER_BYTES = Limit(2**16, "bytes in the address and the headers", "POST the parameters as JSON")
REQUEST_BYTES = Limit(2**20, "bytes in its body", "Send it in several parts")
REQUEST_K = 1_000
"""The longest list that the server gives."""
REQUEST_SUBJECTS = 100
"""The most users that one request lists for, or items that it explains or finds the like of."""

SETTINGS = {
    "attention_dim": 4_096,
    "batch_events": 2**20,
    "completion_facts": 2**20,
    "devices": 1_024,
    "dim": 4_096,
    "encoder_layers": 8,
    "fanout": 256,
    "gate_dim": 4_096,
    "hidden": 4_096,
    "layers": 48,
    "max_hops": 9,
    "max_interval": 4_096,
    "max_items": 2**15,
    "max_length": 4_096,
    "negatives": 2**16,
    "neighbours": 4_096,
    "num_links": 256,
    "num_paths": 64,
    "num_walks": 64,
    "path_dim": 1_024,
    "reach": 256,
    "recent": 64,
    "time_bins": 100_000,
}
"""The highest value of each setting that is a size."""
