"""Starts the real programs as the chart renders them."""

import json
import re
import shutil
import socket

from chain_api import ChainApi
from chart import ROOT, of_kind, render
from kubelet import DOMAIN, Kubelet
from sandbox import fetch


def prover(ordinal: int) -> str:
    return f"--server=pow-spherepow-prover-{ordinal}.pow-spherepow-prover.{DOMAIN}:7460"


class PodsTest(Kubelet):
    def test_the_default_pods_pass_helm_test_and_drain(self) -> None:
        self.deploy(render("default"))
        self.assertIn("honest", self.run_helm_test())
        for name, process in self.processes.items():
            process.terminate()
            self.assertEqual(process.wait(timeout=75), 0, self.log(name))

    def test_only_the_clients_certificate_may_call(self) -> None:
        self.deploy(render("default", "verifier.replicas=0"))
        self.assertEqual(self.run_client("status", prover(0)).returncode, 0)
        self.assertNotEqual(
            self.run_client("status", prover(0), side=None).returncode, 0
        )
        self.assertIn(
            "allow-client", self.run_client("status", prover(0), side="server").stderr
        )

    def test_the_operators_own_secrets_serve(self) -> None:
        server, client = (
            secret
            for side in ("server", "client")
            for secret in of_kind(render("default"), "Secret")
            if secret["metadata"]["name"] == f"pow-spherepow-{side}-tls"
        )
        # Each rendering has an authority of its own, so each side is given the other's.
        server["data"]["ca.crt"], client["data"]["ca.crt"] = (
            client["data"]["ca.crt"],
            server["data"]["ca.crt"],
        )
        server["metadata"]["name"], client["metadata"]["name"] = (
            "our-servers",
            "our-client",
        )
        self.deploy([*render("secret"), server, client])
        self.assertIn("honest", self.run_helm_test())

    def test_the_pods_work_with_everything_on(self) -> None:
        settings = "prover.replicas=1", "tls.mode=generated", "tls.issuerRef.name="
        self.deploy(render("everything", *settings))
        self.assertIn("honest", self.run_helm_test())

    def test_the_pods_work_without_tls(self) -> None:
        node = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{node.getsockname()[1]}/$(POD_INDEX)"
        self.deploy(render("bare", f"gonka.inferenceNode={url}"))
        self.assertIn("honest", self.run_helm_test())

    def test_a_provers_nonces_follow_from_its_ordinal(self) -> None:
        self.deploy(
            render(
                "cpu",
                "prover.replicas=2",
                "prover.firstNodeId=5",
                "verifier.replicas=0",
            )
        )
        scratch = self.folder / "client/tmp"
        scratch.mkdir(parents=True)
        shutil.copy(ROOT / "examples/tiny.json", scratch)
        for ordinal in 5, 6:
            files = "--round=/tmp/tiny.json", "--out=/tmp/proofs.json"
            result = self.run_client("prove", "--count=400", *files, prover(ordinal))
            self.assertEqual(result.returncode, 0, result)
            nonces = json.loads((scratch / "proofs.json").read_text())["nonces"]
            self.assertEqual({nonce % 2**20 for nonce in nonces}, {ordinal})

    def test_calls_reach_every_verifier(self) -> None:
        self.deploy(render("cpu", "prover.replicas=0", "verifier.replicas=3"))
        self.run_helm_test()
        (test,) = of_kind(self.objects, "Pod")
        for _ in range(59):
            result = self.run_container(test, test["spec"]["containers"][0])
            self.assertEqual(result.returncode, 0, result)
        scrapes = "".join(
            fetch(f"http://{host}:7471/metrics") for host in self.addresses.values()
        )
        counts = [
            int(n)
            for n in re.findall(r'verdicts_total{outcome="honest"} (\d+)', scrapes)
        ]
        print(f"60 runs of spherepow verify over 3 replicas: {counts}")
        self.assertEqual(sum(counts), 60)
        # An even chance leaves a replica with fewer than 5 once in a million runs.
        self.assertGreaterEqual(min(counts), 5)

    def test_a_gonka_pod_is_a_whole_node(self) -> None:
        self.deploy(
            render("gonka", "prover.replicas=1", "prover.extraArgs={--threads=1}")
        )
        self.assertIn("honest", self.run_helm_test())
        with ChainApi(f"{self.addresses['pow-spherepow-prover-5']}:7480") as chain:
            self.assertFalse(chain.is_fraud(chain.generate()))
