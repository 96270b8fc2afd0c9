"""Opens each kind of file that a release stores, and says what the programs found in it.

make_stored.py saves what the release itself found, and test_stored.py compares today's with it.
Each function takes a build and a copy of the release's folder, which it may change.
"""

import json

from programs import CPU, ChainApi, json_lines, wait_until

# The gateway's store holds the callbacks' address, so this port cannot be a free one.
CHAIN_API_PORT = 17490
# The journal's rounds, oldest first, each with its limit of nonces.
JOURNAL_ROUNDS = {"round.json": 400, "round-sealed.json": 4000}
# The sample that every file of openings holds.
OPENED = ("--seed", "seed", "--sample", 5)


def run(build, folder, *arguments):
    result = build.finish("spherepow", *arguments, *CPU, "--json", cwd=folder)
    assert result.stdout, result
    return {"status": result.returncode, "lines": json_lines(result.stdout)}


def open_proofs(build, folder):
    verify = ("verify", "--round", "round.json", "--seed", "seed", "--distances")
    return {
        name: run(build, folder, *verify, "--proofs", name)
        for name in ("proofs.json", "forged.json")
    }


def verify_openings(file):
    """The arguments that judge the file, against the root and the count that it names."""
    saved = json.loads(file.read_text())
    committed = ("--root", saved["root"], "--count", saved["count"])
    files = ("--round", file.with_name("round-sealed.json"), "--openings", file)
    return "verify", *files, *committed, *OPENED


def open_openings(build, folder):
    found = {}
    for file in sorted(folder.glob("openings-*.json")):
        found[file.name] = run(build, folder, *verify_openings(file), "--out", "new")
    fraud = "fraud-proof.json"
    return found | {fraud: run(build, folder, "verify", "--fraud-proof", fraud)}


def open_traces(build, folder):
    trace = ("trace", "--round", "round.json", "--nonce", 7)
    found = {}
    for file in sorted(folder.glob("*.trace")):
        result = run(build, folder, *trace, "--against", file.name)
        # The first line describes this machine.
        found[file.name] = result | {"lines": result["lines"][1:]}
    return found


def open_records(build, folder):
    found = {}
    for command in ("audit", "epoch"):
        for file in sorted(folder.glob(f"{command}-*.json")):
            replay = (command, "--replay", file.name, "--signer", "signer.pem")
            found[file.name] = run(build, folder, *replay)
    return found


def open_tuning(build, folder):
    """A tuning holds only for the processor that it names, so this one's name goes in first."""
    file = folder / "tuning.json"
    saved = json.loads(file.read_text())
    bench = ("bench", "--shape", "tiny", "--count", 14, "--no-baseline", *CPU)
    hardware = build.run(*bench)[0]["hardware"]
    # No default would give this batch size.
    saved["tunings"][0] |= {"hardware": hardware, "batch": 7}
    file.write_text(json.dumps(saved))
    line = build.run(*bench, "--tuning", file)[0]
    return {"engine": line["engine"], "batch": line["batch"]}


def open_journal(build, folder):
    """The prover must resume the newer round by itself, and compute no nonce a second time."""
    prover = build.prover("--data-dir", folder / "journal")
    server = ("--server", prover.address)

    def status():
        return build.run("status", *server)[0]

    wait_until("the round is finished", lambda: status()["phase"] == "finished")
    kept = ("round_id", "round", "checked", "proofs", "nonce_limit")
    found = {"status": {key: value for key, value in status().items() if key in kept}}
    for name, count in JOURNAL_ROUNDS.items():
        file, _ = build.prove(*server, "--round", folder / name, count=count)
        proofs = json.loads(file.read_text())
        found[name] = sorted(zip(proofs["nonces"], proofs["dist"]))
    computed = prover.metric("spherepow_prover_nonces_total")
    assert computed > 0, "the stored round was not in the middle of its search"
    return found | {"computed": computed}


def open_gateway_store(build, folder):
    """The prover is a fresh one, so every proof that is delivered comes from the store."""
    chain = ChainApi(build.stack, CHAIN_API_PORT)
    # The stored phase is too old to go on by itself, so the chain API asks for it again.
    store = ("--data-dir", folder / "gateway-store", "--resume-within", 0)
    gateway = build.gateway(build.prover(), build.verifier(), *store)
    chain.call(gateway, "/pow/init/validate", chain.init)
    wait_until("both verdicts arrive", lambda: len(chain.posts["/validated"]) == 2)
    wait_until("no proof waits", lambda: gateway.backlog("proofs") == 0)
    posts = chain.posts["/generated"]
    return {
        "proofs": sorted(pair for p in posts for pair in zip(p["nonces"], p["dist"])),
        "verdicts": chain.posts["/validated"],
    }


KINDS = {
    "proofs": open_proofs,
    "openings": open_openings,
    "traces": open_traces,
    "records": open_records,
    "tuning": open_tuning,
    "journal": open_journal,
    "gateway-store": open_gateway_store,
}
