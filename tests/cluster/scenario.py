"""A test case with a release of its own on the cluster."""

import json
import re
import unittest
from pathlib import Path

import native
import node
from chart import CHART, ROOT, Object, run, wait_until
from release import NAME, TIMEOUT, Release
from sandbox import fetch

TINY = json.loads((ROOT / "examples/tiny.json").read_text())
TINY_IN_POD = "--round=/opt/spherepow/share/spherepow/examples/tiny.json"
FLEET = "--fleet=/etc/spherepow/fleet.json"
TLS = "--tls-cert=/tls/tls.crt", "--tls-key=/tls/tls.key", "--tls-ca=/tls/ca.crt"
CLIENT = f"deployment/{NAME}-client"


def prover(ordinal: int) -> str:
    return f"{NAME}-prover-{ordinal}"


def json_lines(text: str) -> list[Object]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


class Scenario(unittest.TestCase):
    security = "restricted"

    def setUp(self) -> None:
        self.release = Release(self.security)
        self.addCleanup(self.remove_release)

    def run(
        self, result: unittest.TestResult | None = None
    ) -> unittest.TestResult | None:
        self.result = result or self.defaultTestResult()
        return super().run(self.result)

    def remove_release(self) -> None:
        if any(test is self for test, _ in self.result.errors + self.result.failures):
            print(self.release.kubectl("get", "pods,events", "--output=wide"))
            logs = (
                "--selector=app.kubernetes.io/instance=pow",
                "--all-containers",
                "--prefix",
            )
            print(self.release.kubectl("logs", *logs, "--ignore-errors", "--tail=20"))
        self.release.kubectl("delete", "statefulsets,deployments", "--all")
        self.release.kubectl("delete", "pods", "--all", "--now")
        run("kubectl", "delete", "namespace", self.release.namespace, "--wait=false")

    def add_journal(self, ordinal: int, kind: str = "local") -> str:
        return node.add_volume(
            self.release.namespace, f"journal-{prover(ordinal)}", kind
        )

    def install(self, *settings: str, chart: Path = CHART) -> None:
        if any("client.enabled=true" in each for each in settings):
            node.add_volume(self.release.namespace, f"{NAME}-client")
        flags = [
            f"--values={Path(__file__).with_name('values.yaml')}",
            "--wait",
            TIMEOUT,
        ]
        self.release.upgrade(
            *flags, *(f"--set={each}" for each in settings), chart=chart
        )

    def upgrade(self, *settings: str) -> None:
        self.release.upgrade(
            "--reset-then-reuse-values",
            "--wait",
            TIMEOUT,
            *(f"--set={each}" for each in settings),
        )

    def helm_test(self) -> str:
        return self.release.helm("test", "--logs", TIMEOUT)

    def address(self, pod: str) -> str:
        return str(self.release.get("pod", pod)["status"].get("podIP", ""))

    def server(self, ordinal: int) -> str:
        return f"--server={prover(ordinal)}.{NAME}-prover.{self.release.namespace}.svc:7460"

    def metric(self, pod: str, port: int, series: str) -> float:
        """The sum of the series that begin so."""
        text = fetch(f"http://{self.address(pod)}:{port}/metrics")
        return sum(
            map(
                float,
                re.findall(rf"^{re.escape(series)}\S* (\S+)$", text, re.MULTILINE),
            )
        )

    def await_search(self, ordinal: int) -> None:
        wait_until(
            "the prover has proofs",
            lambda: (
                self.metric(prover(ordinal), 7461, "spherepow_prover_proofs_total") > 0
            ),
        )

    def replace_pod(self, pod: str) -> None:
        self.release.kubectl("delete", "pod", pod)
        wait_until(
            "it is back",
            lambda: self.release.kubectl("wait", "--for=condition=Ready", f"pod/{pod}"),
        )

    def in_client(self, *command: str) -> str:
        return self.release.kubectl("exec", CLIENT, "--", *command)

    def spherepow(self, *args: str) -> list[Object]:
        return json_lines(self.in_client("spherepow", *args, *TLS, "--json"))

    def save_client_certificate(self, folder: Path) -> list[str]:
        """Returns the options with which a program outside the cluster presents it."""
        options = []
        for option, name in ("cert", "tls.crt"), ("key", "tls.key"), ("ca", "ca.crt"):
            (folder / name).write_text(self.release.tls_file("client", name))
            options.append(f"--tls-{option}={folder / name}")
        return options

    def client_file(self, name: str) -> Object:
        return dict(json.loads(self.in_client("cat", name)))

    def assert_native(
        self, round_file: Object, proofs: native.Proofs, count: int = 0
    ) -> None:
        """They are all the proofs among the round's first nonces: `count`, or up to their last."""
        self.assertTrue(proofs)
        first, stride = round_file.get("node_id", 0), round_file.get("node_count", 1)
        count = count or (max(proofs) - first) // stride + 1
        self.assertEqual(proofs, native.prove(round_file, count))
        print(
            f"{len(proofs)} proofs of {count} nonces equal a native run's; ",
            end="",
            flush=True,
        )
