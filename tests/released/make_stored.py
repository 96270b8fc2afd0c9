"""make_stored.py BIN FOLDER has a release's programs store one or more files of every kind.

FOLDER/printed/ gets what those programs find in the files. Run this once for a release, with the
Python in .deps/, and never again for the same one. Run it on idle cores, since on busy ones an
honest host may not pass its short audit.
"""

import json
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import stored
from programs import CPU, ROOT, ROUND, Build, ChainApi, forged, wait_until

SERVICE = "spherepow.v1.ProverService"


def import_messages(build):
    folder = build.scratch()
    protos = [f"spherepow/v1/{name}.proto" for name in ("prover", "types")]
    protoc = [Path(sys.executable).with_name("protoc"), f"--python_out={folder}"]
    subprocess.run([*protoc, *protos], cwd=ROOT / "protos", check=True)
    sys.path.append(str(folder))
    from spherepow.v1 import prover_pb2

    return prover_pb2


def relay(build, change_status=None, change_stream=None):
    """Starts a real prover behind a relay that changes its replies, and returns the relay's address."""
    messages = import_messages(build)
    channel = grpc.insecure_channel(build.prover().address)

    def unary(method):
        call = channel.unary_unary(f"/{SERVICE}/{method}")

        def forward(request, context):
            reply = getattr(messages, f"{method}Response").FromString(call(request))
            if method == "GetStatus" and change_status:
                change_status(reply)
            return reply.SerializeToString()

        return grpc.unary_unary_rpc_method_handler(forward)

    def stream(request, context):
        for data in channel.unary_stream(f"/{SERVICE}/StreamProofs")(request):
            message = messages.StreamProofsResponse.FromString(data)
            if change_stream:
                change_stream(message, context)
            yield message.SerializeToString()

    def unchanged_stream(method):
        call = channel.unary_stream(f"/{SERVICE}/{method}")

        def forward(request, context):
            replies = call(request)
            context.add_callback(replies.cancel)
            return replies

        return grpc.unary_stream_rpc_method_handler(forward)

    methods = {name: unary(name) for name in ("StartRound", "StopRound", "GetStatus")}
    methods |= {name: unchanged_stream(name) for name in ("HoldMemory", "WalkMemory")}
    methods["StreamProofs"] = grpc.unary_stream_rpc_method_handler(stream)
    handler = grpc.method_handlers_generic_handler(SERVICE, methods)
    server = grpc.server(ThreadPoolExecutor(8), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    build.stack.callback(server.stop, 0)
    return f"127.0.0.1:{port}"


def honest(build):
    return build.prover("--check-interval", 0.05).address


def cheat(build):
    def halve(message, context):
        message.proofs.distances[:] = [d / 2 for d in message.proofs.distances]

    return relay(build, change_stream=halve)


def breaking(build):
    """This prover delivers its first proofs, and then fails every stream."""
    delivered = threading.Event()

    def fail(message, context):
        if delivered.is_set():
            context.abort(grpc.StatusCode.UNAVAILABLE, "the link broke")
        if message.proofs.nonces:
            delivered.set()

    return relay(build, change_stream=fail)


def posing_as_gpu(build):
    def report(status):
        card = status.devices[0].reported
        card.name, card.uuid = "NVIDIA H100 80GB HBM3", "GPU-00000000-example"
        card.memory_bytes, card.temperature_celsius = 85_000_000_000, 61
        card.power_watts, card.power_limit_watts, card.throttling = 690.5, 700, "power"

    return relay(build, change_status=report)


def absent(build):
    """Nobody listens on this address, and nobody else can take it."""
    held = build.stack.enter_context(socket.socket())
    held.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{held.getsockname()[1]}"


class Maker:
    def __init__(self, build, folder):
        self.build, self.folder = build, folder
        self.key = build.scratch() / "key.pem"
        curve = ["openssl", "ecparam", "-name", "secp256k1", "-genkey", "-noout"]
        subprocess.run([*curve, "-out", self.key], check=True)
        public = ["openssl", "pkey", "-in", self.key, "-pubout"]
        subprocess.run([*public, "-out", folder / "signer.pem"], check=True)

    def files(self):
        build, folder = self.build, self.folder
        shutil.copy(ROUND, folder / "round.json")
        sealed = json.loads(ROUND.read_text()) | {"profile": "sealed", "r_target": 1.3}
        (folder / "round-sealed.json").write_text(json.dumps(sealed) + "\n")
        proofs, _ = build.prove(*CPU)
        shutil.copy(proofs, folder)
        shutil.copy(forged(proofs), folder)
        trace = ("spherepow", "trace", "--round", ROUND, "--nonce", 7, *CPU)
        build.output(*trace, "--out", folder / "values.trace")
        (folder / "digests.trace").write_text(build.output(*trace, "--json"))
        tune = ("tune", "--shape", "tiny", "--seconds", 2, *CPU)
        build.run(*tune, "--tuning", folder / "tuning.json")

    def openings(self):
        """Stores the openings of honest proofs, those of forged ones, and the proof of that fraud."""
        build, folder = self.build, self.folder
        sealed = ("--round", folder / "round-sealed.json")
        proofs, _ = build.prove(*sealed, *CPU)
        for name, file in ("honest", proofs), ("forged", forged(proofs)):
            out = ("--out", folder / f"openings-{name}.json")
            build.run("open", *sealed, *stored.OPENED, "--proofs", file, *out)
        verify = stored.verify_openings(folder / "openings-forged.json")
        build.run(*verify, *CPU, "--out", folder / "fraud-proof.json", status=1)

    def journal(self):
        """The older round is finished, and the prover is killed in the middle of the newer."""
        journal = self.folder / "journal"
        prover = self.build.prover("--data-dir", journal, "--check-interval", 0.02)
        (older, finished), (newer, limit) = stored.JOURNAL_ROUNDS.items()
        server = ("--server", prover.address)
        self.build.prove(*server, "--round", self.folder / older, count=finished)
        prove = [self.build.folder / "spherepow", "prove", *server, f"--count={limit}"]
        files = ["--round", self.folder / newer, "--out", self.build.scratch() / "out"]
        with subprocess.Popen([*prove, *files]) as client:
            counter = "spherepow_prover_nonces_total"
            wait_until("work is committed", lambda: prover.metric(counter) > finished)
            prover.kill()
            client.kill()

    def gateway_store(self):
        """The gateway is killed while it holds proofs, a verdict, and a batch without one."""
        with ExitStack() as stack:
            build = Build(self.build.folder, stack)
            chain = ChainApi(stack, stored.CHAIN_API_PORT)
            chain.refusing = True
            prover, verifier = build.prover("--check-interval", 0.05), build.verifier()
            store = ("--data-dir", self.folder / "gateway-store")
            gateway = build.gateway(prover, verifier, *store)
            batch = json.loads((self.folder / "proofs.json").read_text())
            chain.call(gateway, "/pow/init/generate", chain.init)
            wait_until("proofs wait", lambda: gateway.backlog("proofs"))
            chain.call(gateway, "/pow/init/validate", chain.init)
            chain.call(gateway, "/pow/validate", batch)
            wait_until("a verdict waits", lambda: gateway.backlog("verdicts"))
            verifier.kill()
            chain.call(gateway, "/pow/validate", batch)
            wait_until("a batch waits", lambda: gateway.backlog("batches"))
            gateway.kill()

    def fleet(self, build, participants, verifiers=()):
        """`participants` maps each name to its provers' makers, and its other keys."""
        entries = [
            {"public_key": name, "provers": [make(build) for make in makers], **rest}
            for name, (makers, rest) in participants.items()
        ]
        fleet = {"participants": entries}
        if verifiers:
            fleet["verifiers"] = [
                {"address": make(build), "weight": weight} for make, weight in verifiers
            ]
        file = build.scratch() / "fleet.json"
        file.write_text(json.dumps(fleet))
        return "--fleet", file

    def record(self, name, *options, participants=None, verifiers=()):
        """Runs the command that `name` begins with, and prints what became of each participant."""
        with ExitStack() as stack:
            build = Build(self.build.folder, stack)
            if participants:
                options += self.fleet(build, participants, verifiers)
            if not verifiers:
                options += CPU
            file = self.folder / f"{name}.json"
            record = ("--key", self.key, "--record", file)
            command = (name.split("-")[0], "--sample", 20, *record, *options)
            result = build.finish("spherepow", *command)
            print(name, result.stdout, result.stderr, sep="\n")
            assert file.exists(), f"{name} left no record"

    def extract(self, name, host):
        """Stores the part of the record `name` that concerns one host."""
        replay = ("--replay", self.folder / f"{name}.json", *CPU)
        signer = ("--signer", self.folder / "signer.pem")
        out = ("--record", self.folder / f"{name}-extract.json")
        self.build.run("audit", *replay, *signer, "--extract", host, *out)

    def audits(self):
        # This shape is slower than tiny, so a window gives few proofs and a small record.
        shape = {
            "dim": 256,
            "n_layers": 2,
            "n_heads": 4,
            "n_kv_heads": 4,
            "vocab_size": 4096,
            "seq_len": 64,
        }
        shape |= {"ffn_dim_multiplier": 1.3, "multiple_of": 32, "norm_eps": 1e-5}
        shape |= {"rope_theta": 1e4, "use_scaled_rope": False}
        file = self.build.scratch() / "round.json"
        file.write_text(json.dumps(json.loads(ROUND.read_text()) | {"params": shape}))
        small = (
            "--round",
            file,
            "--seconds",
            0.5,
            "--grace",
            1,
            "--load-timeout",
            10,
            "--patience",
            1,
        )
        low = {"claim": "0.0001TOPS"}
        local = ("--seconds", 2, "--grace", 1, "--batch", 1)
        self.record("audit-local", *local, "--claim", "0.1TOPS")
        # A CPU proves its memory only if the claim describes it as a card.
        card = {"claim": "(0.0001TOPS,16MB,1MB/s)"}
        memory = {"host": ([honest], card)}
        self.record("audit-memory", *small, "--seconds", 2, participants=memory)
        results = {
            "passes": ([honest], low),
            "slow": ([honest], {"claim": "20TOPS"}),
            "cheats": ([cheat], low),
            "absent": ([absent], low),
            "breaks": ([breaking], {"claim": "2TOPS"}),
            "Zürich, no claim": ([honest], {}),
            "two provers": ([honest, honest], low),
        }
        self.record("audit-results", *small, "--seconds", 3, participants=results)
        self.extract("audit-results", "cheats")
        burn_in = ("--for", "3s", "--seconds", 1)
        two = {name: results[name] for name in ("passes", "slow")}
        self.record("audit-burn-in", *small, *burn_in, participants=two)
        self.extract("audit-burn-in", "slow")
        cards = {
            "measured": ([posing_as_gpu], {"claim": "8xH100"}),
            "mixed": ([posing_as_gpu], {"claim": "2xH200+4xA100"}),
            "by its long name": ([honest], {"claim": "NVIDIA A100-SXM4-80GB"}),
        }
        self.record("audit-cards", *small, participants=cards)
        one = {"host": ([honest], low)}
        self.record("audit-small-sample", *small, "--sample", 3, participants=one)
        self.record(
            "audit-unverified", *small, participants=one, verifiers=[(absent, 1)]
        )

        standing = [
            self.build.folder / "spherepow",
            "audit",
            *small,
            *CPU,
            "--every=1s",
        ]
        standing += ["--sample=20", "--key", self.key, "--claim", low["claim"]]
        standing += ["--record", self.folder / "audit-standing.json"]
        with subprocess.Popen(map(str, standing)) as auditor:
            records = "audit-standing-*.json"
            wait_until("two are saved", lambda: len([*self.folder.glob(records)]) > 1)
            auditor.terminate()

    def epochs(self):
        def verifier(build):
            return build.verifier().address

        self.record("epoch-local", "--round", ROUND, "--local", 2, "--count", 300)
        sealed = ("--round", self.folder / "round-sealed.json", "--patience", 1)
        fleet = {
            "honest": ([honest], {}),
            "two provers": ([honest, honest], {"count": 500}),
            "cheats": ([cheat], {}),
            "absent": ([absent], {}),
        }
        several = ("--epochs", 3, "--count", 1000, "--wanted", 100, "--seconds", 5)
        voters = [(verifier, 2), (verifier, 1), (absent, 1)]
        self.record(
            "epoch-absent", *sealed, *several, participants=fleet, verifiers=voters
        )
        timed = (*sealed, "--seconds", 1, "--wanted", 100)
        one = {"honest": ([honest], {})}
        self.record("epoch-timed", *timed, "--epochs", 2, participants=one)
        self.record(
            "epoch-unverified", *timed, participants=one, verifiers=[(absent, 1)]
        )

    def printed(self):
        copy = shutil.copytree(self.folder, self.build.scratch() / "copy")
        (self.folder / "printed").mkdir()
        for kind, open_files in stored.KINDS.items():
            found = json.dumps(
                open_files(self.build, copy), ensure_ascii=False, indent=1
            )
            (self.folder / "printed" / f"{kind}.json").write_text(found + "\n")


def main():
    programs, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    folder.mkdir()
    with ExitStack() as stack:
        build = Build(programs, stack)
        maker = Maker(build, folder)
        maker.files()
        maker.openings()
        maker.journal()
        maker.gateway_store()
        maker.audits()
        maker.epochs()
        maker.printed()


if __name__ == "__main__":
    main()
