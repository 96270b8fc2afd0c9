"""Runs the chart's pods as processes, in the place of a kubelet and of the cluster's DNS.

A container gets the arguments and the environment that the chart renders, with three changes: the
pod's addresses become one on loopback, its mounts become folders, and --device=cuda becomes cpu.
"""

import base64
import os
import re
import subprocess
from pathlib import Path

from chart import Object, of_kind, pods_of, selects, wait_until
from sandbox import Sandbox, fetch, loopback_address

PROGRAMS = Path(os.environ["PROGRAMS"])
DOMAIN = "fleet.svc.cluster.local"


def field_of(pod: Object, source: Object) -> str:
    match = re.fullmatch(r"metadata\.(\w+)\['(.+)'\]", source["fieldRef"]["fieldPath"])
    assert match, source
    return str(pod["metadata"][match[1]][match[2]])


def port_of(container: Object, name: str) -> int:
    (port,) = (port for port in container["ports"] if port["name"] == name)
    return int(port["containerPort"])


class Kubelet(Sandbox):
    def deploy(self, objects: list[Object]) -> None:
        """Starts the pods of every workload, and waits until all of their probes answer."""
        self.objects = objects
        workloads = of_kind(objects, "StatefulSet", "Deployment")
        self.pods = [pod for workload in workloads for pod in pods_of(workload)]
        self.addresses = {
            pod["metadata"]["name"]: loopback_address() for pod in self.pods
        }
        self.write_hosts()
        for pod in self.pods:
            for container in pod["spec"]["containers"]:
                name = f"{pod['metadata']['name']}.{container['name']}"
                self.start(name, *self.command_of(pod, container))
                for probe in "startupProbe", "livenessProbe", "readinessProbe":
                    get = container[probe]["httpGet"]
                    host = self.addresses[pod["metadata"]["name"]]
                    self.await_url(
                        name,
                        f"http://{host}:{port_of(container, get['port'])}{get['path']}",
                    )

    def await_url(self, name: str, url: str) -> None:
        wait_until(
            f"{url} answers", lambda: self.is_running(name) and fetch(url) is not None
        )

    def write_hosts(self) -> None:
        lines = []
        for service in of_kind(self.objects, "Service"):
            self.assertEqual(service["spec"]["clusterIP"], "None")
            host = f"{service['metadata']['name']}.{DOMAIN}"
            for pod in self.pods:
                if selects(service["spec"]["selector"], pod):
                    address = self.addresses[pod["metadata"]["name"]]
                    lines.append(f"{address} {host}\n")
                    if pod["spec"].get("subdomain") == service["metadata"]["name"]:
                        lines.append(f"{address} {pod['spec']['hostname']}.{host}\n")
        (self.folder / "hosts").write_text("".join(lines))

    def client_environment(self) -> dict[str, str]:
        """Makes a program find the Services' names in the test's own file of hosts."""
        return {
            "LD_PRELOAD": str(Path(os.environ["NSS_WRAPPER"]).resolve(strict=True)),
            "NSS_WRAPPER_HOSTS": str(self.folder / "hosts"),
            "GRPC_DNS_RESOLVER": "native",
        }

    def secret_files(self, name: str) -> dict[str, str]:
        (secret,) = (
            s for s in of_kind(self.objects, "Secret") if s["metadata"]["name"] == name
        )
        return {
            key: base64.b64decode(data).decode() for key, data in secret["data"].items()
        }

    def volume_of(self, pod: Object, name: str) -> Path:
        (volume,) = (
            volume for volume in pod["spec"]["volumes"] if volume["name"] == name
        )
        folder: Path = self.folder / pod["metadata"]["name"] / name
        if not folder.exists():
            folder.mkdir(parents=True)
            files = (
                self.secret_files(volume["secret"]["secretName"])
                if "secret" in volume
                else {}
            )
            for item in volume.get("downwardAPI", {}).get("items", []):
                files[item["path"]] = field_of(pod, item)
            for file, text in files.items():
                (folder / file).write_text(text)
        return folder

    def command_of(
        self, pod: Object, container: Object
    ) -> tuple[list[str], dict[str, str]]:
        env = {
            entry["name"]: entry.get("value") or field_of(pod, entry["valueFrom"])
            for entry in container["env"] or []
        }
        mounts = {
            m["mountPath"]: self.volume_of(pod, m["name"])
            for m in container["volumeMounts"]
        }
        argv = [str(PROGRAMS / container["command"][0])]
        for rendered in container["args"]:
            argument = re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], rendered)
            option, _, value = argument.partition("=")
            if value.startswith("/"):
                # The root is read-only and empty, so every path must lie in a mount.
                (mount,) = (path for path in mounts if value.startswith(f"{path}/"))
                argument = f"{option}={mounts[mount]}{value.removeprefix(mount)}"
            elif value.startswith(("0.0.0.0:", "127.0.0.1:")):
                address = self.addresses[pod["metadata"]["name"]]
                argument = f"{option}={address}:{value.partition(':')[2]}"
            elif argument == "--device=cuda":
                argument = "--device=cpu"
            argv.append(argument)
        return argv, env | self.client_environment()

    def run_container(
        self, pod: Object, container: Object
    ) -> subprocess.CompletedProcess[str]:
        argv, env = self.command_of(pod, container)
        return subprocess.run(
            argv, env=env, capture_output=True, text=True, timeout=180, check=False
        )

    def run_helm_test(self) -> str:
        """Returns what its last container printed."""
        (pod,) = of_kind(self.objects, "Pod")
        for container in pod["spec"]["initContainers"] + pod["spec"]["containers"]:
            result = self.run_container(pod, container)
            self.assertEqual(result.returncode, 0, result)
        return result.stdout

    def run_client(
        self, *args: str, side: str | None = "client"
    ) -> subprocess.CompletedProcess[str]:
        """Runs spherepow with that side's certificate, or with none."""
        volumes = [{"name": "tmp"}] + [
            {"name": name, "secret": {"secretName": f"pow-spherepow-{name}-tls"}}
            for name in ("client", "server")
        ]
        tls = ["--tls-ca=/client/ca.crt"]
        if side:
            tls += [f"--tls-cert=/{side}/tls.crt", f"--tls-key=/{side}/tls.key"]
        container = {
            "command": ["spherepow"],
            "args": [*args, *tls],
            "env": [],
            "volumeMounts": [
                {"name": v["name"], "mountPath": f"/{v['name']}"} for v in volumes
            ],
        }
        pod = {"metadata": {"name": "client"}, "spec": {"volumes": volumes}}
        return self.run_container(pod, container)
