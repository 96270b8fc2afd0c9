"""Installs the chart on a real kube-apiserver, with etcd and the StatefulSet controller."""

import base64
import copy
import json
import secrets
from pathlib import Path
from typing import Any

from chart import (
    CASES,
    CHART,
    CommandError,
    Object,
    of_kind,
    pods_of,
    render,
    run,
    value_flags,
    wait_until,
)
from sandbox import Sandbox, free_port

CUSTOM_RESOURCES = {
    "Certificate": "cert-manager.io",
    "ServiceMonitor": "monitoring.coreos.com",
    "PrometheusRule": "monitoring.coreos.com",
}


def stand_in_definition(kind: str, group: str) -> Object:
    plural = f"{kind.lower()}s"
    anything = {
        "openAPIV3Schema": {
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": True,
        }
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": "v1", "served": True, "storage": True, "schema": anything}
            ],
        },
    }


class ApiServerTest(Sandbox):
    def start_etcd(self) -> str:
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        flags = f"""--listen-client-urls={clients} --advertise-client-urls={clients}
            --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
            --initial-cluster=default={peers} --data-dir=etcd"""
        self.start("etcd", ["etcd", *flags.split()])
        return clients

    def write_kubeconfig(self, port: int, token: str) -> Path:
        server = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": "server.crt",
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test"}}
            ],
            "current-context": "test",
        }
        path = self.folder / "kubeconfig"
        path.touch(mode=0o600)
        path.write_text(json.dumps(config))
        return path

    def start_control_plane(self) -> None:
        port, token = free_port(), secrets.token_hex()
        (self.folder / "tokens").write_text(f"{token},test,test,system:masters\n")
        request = "req -x509 -newkey rsa:2048 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        key, certificate = self.folder / "server.key", self.folder / "server.crt"
        run("openssl", *request.split(), "-keyout", key, "-out", certificate)
        self.kubeconfig = f"--kubeconfig={self.write_kubeconfig(port, token)}"
        # With --allow-privileged, only pod security stands in a privileged pod's way.
        flags = f"""--etcd-servers={self.start_etcd()} --bind-address=127.0.0.1 --secure-port={port}
            --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --allow-privileged
            --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens
            --service-account-key-file=server.key --service-account-signing-key-file=server.key
            --service-account-issuer=test --service-cluster-ip-range=192.0.2.0/24
            --authorization-mode=RBAC"""
        self.start("apiserver", ["kube-apiserver", *flags.split()])
        wait_until(
            "the API server is ready",
            lambda: self.is_running("apiserver") and self.has("--raw=/readyz"),
        )
        flags = "--controllers=statefulset,serviceaccount --secure-port=0 --leader-elect=false"
        self.start(
            "controllers", ["kube-controller-manager", self.kubeconfig, *flags.split()]
        )
        for kind, group in CUSTOM_RESOURCES.items():
            self.create("default", stand_in_definition(kind, group))
        self.kubectl(
            "wait", "--for=condition=Established", "--timeout=180s", "crd", "--all"
        )
        self.kubectl("create", "priorityclass", "high", "--value=1000")
        runtime = {
            "apiVersion": "node.k8s.io/v1",
            "kind": "RuntimeClass",
            "handler": "nvidia",
        }
        self.create("default", runtime | {"metadata": {"name": "nvidia"}})

    def kubectl(self, *args: str, stdin: str = "") -> str:
        return run(
            "kubectl",
            self.kubeconfig,
            f"--cache-dir={self.folder}/cache",
            *args,
            stdin=stdin,
        )

    def has(self, *what: str) -> bool:
        try:
            self.kubectl("get", *what)
        except CommandError:
            return False
        return True

    def get(self, namespace: str, what: str) -> Any:
        return json.loads(self.kubectl("get", "-n", namespace, what, "-o", "json"))

    def create(self, namespace: str, item: Object, *flags: str) -> None:
        strict = "--validate=strict", "--warnings-as-errors"
        self.kubectl(
            "create", "-n", namespace, *strict, *flags, "-f-", stdin=json.dumps(item)
        )

    def install(self, namespace: str, case: str, *settings: str) -> None:
        flags = (
            self.kubeconfig,
            f"--namespace={namespace}",
            *value_flags(case, *settings),
        )
        run("helm", "upgrade", "--install", "pow", CHART, *flags)

    def make_namespace(self, name: str) -> None:
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted"
            for mode in ("enforce", "warn")
        }
        metadata = {"name": name, "labels": labels}
        self.create(
            name, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        )
        wait_until(
            "pods have an account",
            lambda: self.has("-n", name, "serviceaccount/default"),
        )

    def check_accepted(self, case: str) -> None:
        objects = render(case)
        workloads = of_kind(objects, "StatefulSet", "Deployment", "Pod")
        pods = [pods_of(workload)[0] for workload in workloads]
        items = [item for item in objects if item["kind"] != "Pod"] + pods
        self.create(
            "fleet",
            {"apiVersion": "v1", "kind": "List", "items": items},
            "--dry-run=server",
        )
        self.make_namespace(f"case-{case}")
        self.install(f"case-{case}", case)
        print(
            f"{case}: {len(objects)} objects accepted, and {len(pods)} pods as restricted"
        )

    def check_privileged_pod_refused(self) -> None:
        (provers,) = of_kind(render("default"), "StatefulSet")
        pod = copy.deepcopy(pods_of(provers)[0])
        context = pod["spec"]["containers"][0]["securityContext"]
        context |= {"privileged": True, "allowPrivilegeEscalation": True}
        with self.assertRaisesRegex(
            CommandError, 'violates PodSecurity "restricted.*privileged'
        ):
            self.create("fleet", pod)
        print("the same pod, privileged: refused")

    def check_ordinals(self) -> None:
        wait_until(
            "the pods exist", lambda: len(self.get("case-gonka", "pods")["items"]) == 2
        )
        labels = [
            pod["metadata"]["labels"] for pod in self.get("case-gonka", "pods")["items"]
        ]
        self.assertEqual(
            [each["apps.kubernetes.io/pod-index"] for each in labels], ["5", "6"]
        )

    def check_upgrades(self) -> None:
        def save(side: str, key: str) -> Path:
            data = self.get("case-default", f"secret/pow-spherepow-{side}-tls")["data"][
                key
            ]
            path = self.folder / secrets.token_hex()
            path.write_bytes(base64.b64decode(data))
            return path

        authority, client = save("client", "ca.crt"), save("client", "tls.crt")
        self.install(
            "case-default",
            "default",
            "prover.replicas=3",
            "tls.extraNames={pow.example}",
        )
        new_name = "-verify_hostname", "pow.example"
        run(
            "openssl",
            "verify",
            "-CAfile",
            authority,
            *new_name,
            save("server", "tls.crt"),
        )
        run("helm", "uninstall", "pow", self.kubeconfig, "--namespace=case-default")
        self.install("case-default", "default")
        run("openssl", "verify", "-CAfile", save("server", "ca.crt"), client)
        # These would fail if they touched a field that cannot be changed.
        self.install("case-default", "gonka")
        self.install("case-default", "gonka", "prover.gpus=4")
        print("upgrades and a reinstall: the authority is kept")

    # One test, since the control plane is slow to start.
    def test_the_api_server_accepts_the_chart(self) -> None:
        self.start_control_plane()
        self.make_namespace("fleet")
        for case in CASES:
            with self.subTest(case):
                self.check_accepted(case)
        for check in (
            self.check_privileged_pod_refused,
            self.check_ordinals,
            self.check_upgrades,
        ):
            with self.subTest(check.__name__):
                check()
