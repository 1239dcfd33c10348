"""Who may ask: whoever has the token or, without one, programs on this machine."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field
from functools import lru_cache

from hsrec_geo.errors import InputError

_TOKEN = re.compile(r"[!-~]+")
_HOST = re.compile(r"\[?(.*?)\]?(:\d+)?")


class Refused(Exception):  # noqa: N818
    """A request gets this status and this reason in place of an answer."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    """Whether only this machine can reach an address. No name is looked up."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    """An address to listen on, and the token without which it must be a loopback address."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError("the token must be one word, of ASCII letters, digits or punctuation")
        if self.token is None and not is_loopback(self.host):
            raise InputError(f'others could reach "{self.host}", so it needs a token')

    def check(self, headers: dict[bytes, bytes]) -> None:
        """Raises `Refused` unless a request with these headers may be answered."""
        if self.token is not None:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given, self.token.encode()):
                raise Refused(401, 'send the token in the header "Authorization: Bearer TOKEN"')
            return
        # A browser on this machine sends what any site tells it to, under any name for 127.0.0.1.
        host = _HOST.fullmatch(headers.get(b"host", b"localhost").decode("latin-1"))
        if not (host and is_loopback(host[1])):
            raise Refused(403, "without a token, the header Host must be localhost or its address")
        if b"origin" in headers or headers.get(b"sec-fetch-site", b"none") != b"none":
            raise Refused(403, "without a token, no request from a web page is answered")
