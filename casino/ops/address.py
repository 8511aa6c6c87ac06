"""Where the web server listens, and the names by which it may be called there."""

import errno
import http.client
import re
import socket
from contextlib import closing
from typing import NamedTuple

import psutil

from casino.core.errors import Malformed, WrongState, quoted
from casino.ops import environment

_BIND = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<name>[A-Za-z0-9.-]{1,253})):(?P<port>[0-9]{1,5})")
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_BACKLOG = 2048


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class Address(NamedTuple):
    host: str
    port: int  # 0 asks for any free port.

    def __str__(self) -> str:
        return f"{_as_in_url(self.host)}:{self.port}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _BIND.fullmatch(text.strip())
        if not match or int(match["port"]) > 65535:
            raise Malformed(
                "invalid_bind",
                "{text} is not HOST:PORT; write it like 127.0.0.1:8000 or [::1]:8000.",
                text=quoted(text),
            )
        return cls((match["v6"] or match["name"]).lower(), int(match["port"]))

    @property
    def local(self) -> "Address":
        """Where this machine reaches a server that listens here."""
        return self._replace(host=_EVERYWHERE.get(self.host, self.host))

    def allowed_hosts(self) -> list[str]:
        """PITBOOK_ALLOWED_HOSTS if it is set, and otherwise this machine's names for the address."""
        if listed := environment.listed("PITBOOK_ALLOWED_HOSTS"):
            return listed
        hosts = [*environment.LOOPBACK_HOSTS, _as_in_url(self.local.host)]
        if self.host in _EVERYWHERE:
            hosts += [
                _as_in_url(each.address.partition("%")[0])
                for interface in psutil.net_if_addrs().values()
                for each in interface
                if each.family in (socket.AF_INET, socket.AF_INET6)
            ]
        if _as_in_url(self.host) not in environment.LOOPBACK_HOSTS:
            name = socket.gethostname().lower()
            hosts += [name, f"{name.partition('.')[0]}.local"]
        return list(dict.fromkeys(hosts))


DEFAULT_ADDRESS = Address("127.0.0.1", 8000)


class Listener:
    """The listening socket. The supervisor keeps it, so requests wait while the web server restarts."""

    def __init__(self, address: Address) -> None:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        self.socket = _listen(address, family)
        self.address = address._replace(port=self.socket.getsockname()[1])

    @property
    def url(self) -> str:
        return f"http://{self.address.local}"

    def answers(self) -> bool:
        host = self.address.allowed_hosts()[0].lstrip(".*") or "localhost"
        with closing(http.client.HTTPConnection(*self.address.local, timeout=2)) as connection:
            try:
                connection.request("GET", "/livez", headers={"Host": host})
                return connection.getresponse().status < 500
            except (OSError, http.client.HTTPException):
                return False


def _listen(address: Address, family: socket.AddressFamily) -> socket.socket:
    try:
        return socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WrongState(
                "port_taken", "{address} is already in use; choose another with --bind.", address=address
            ) from error
        why = (
            "the port needs more privileges" if error.errno == errno.EACCES else "it is not an address of this machine"
        )
        raise WrongState(
            "cannot_listen", "Pitbook cannot listen on {address}: {why}.", address=address, why=why
        ) from error
