"""`--shard I/N`: one of several jobs' share of the users."""

import re
import zlib
from argparse import ArgumentTypeError
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Shard:
    """One of `count` parts. Schedulers count from 0 or from 1, so the last is also number 0."""

    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads ``I/N``."""
        found = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
        if not found or int(found[1]) > int(found[2]):
            raise ArgumentTypeError(f"{text!r} is not I/N with I at most N, such as 3/8")
        return cls(int(found[1]) % int(found[2]), int(found[2]))

    def select(self, users: Iterable[str]) -> list[str]:
        """Those who belong to it. The id alone decides, so a new model moves no one."""
        return [user for user in users if zlib.crc32(user.encode()) % self.count == self.index]
