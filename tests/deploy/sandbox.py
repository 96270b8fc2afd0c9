"""A test case with a scratch folder, and with processes that end when it does."""

import json
import random
import socket
import subprocess
import tempfile
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str, body: object = None) -> str:
    """Posts `body` as JSON if there is one. Raises OSError unless the reply is a success."""
    data = None if body is None else json.dumps(body).encode()
    try:
        with DIRECT.open(url, data, timeout=60) as reply:
            return str(reply.read().decode())
    except urllib.error.HTTPError as error:
        with error:
            raise OSError(f"{url}: {error.code} {error.read().decode()}") from None


def fetch_json(url: str, body: object = None) -> Any:
    return json.loads(fetch(url, body))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def loopback_address() -> str:
    """One of its own lets each pod keep the ports that it would have in a cluster."""
    return "127." + ".".join(str(random.randrange(2, 255)) for _ in range(3))


class Sandbox(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(
        self, name: str, argv: list[str], env: dict[str, str] | None = None
    ) -> None:
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(
                argv, env=env, stdout=log, stderr=log, cwd=self.folder
            )
        self.processes[name] = process
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def is_running(self, name: str) -> bool:
        """True, or else the test fails with the log."""
        if self.processes[name].poll() is not None:
            self.fail(f"{name} has ended:\n{self.log(name)[-3000:]}")
        return True
