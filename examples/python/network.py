"""Plays one epoch of a network that pays by proofs, in the steps of docs/guides/build-a-network.md.

Four participants each put a root and a count on the chain, and open the proofs that a seed picks.
Two validators judge those openings, and the weights are printed as JSON.
"""

import argparse
import json
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import grpc
from google.rpc import error_details_pb2, status_pb2
from participants import Honest, Pads, Repeats, Withholds
from spherepow.v1 import types_pb2, verifier_pb2
from spherepow.v1.verifier_pb2_grpc import VerifierServiceStub as Validator

VERIFY_TIMEOUT = 600  # Seconds, for each call to a validator's verifier.


@dataclass
class Chain:
    """All that the chain holds, and the rules that it must enforce itself."""

    round: types_pb2.Round  # Each participant adds its own public key to this round.
    sample: int
    closes_at: float
    heads: dict[str, types_pb2.TreeHead] = field(default_factory=dict)
    seed: str = ""

    def round_of(self, key: str) -> types_pb2.Round:
        round_ = types_pb2.Round(public_key=key)
        round_.MergeFrom(self.round)
        return round_

    def time_left(self) -> float:
        return self.closes_at - time.monotonic()

    def publish(self, key: str, head: types_pb2.TreeHead) -> None:
        """Accepts a participant's first root and count, if the window is still open."""
        if self.time_left() > 0 and not self.seed and head.count > 0:
            self.heads.setdefault(key, head)

    def draw_seed(self) -> None:
        """Step 4: nobody may know the seed until every root is fixed."""
        self.seed = secrets.token_hex(16)


def take_part(chain: Chain, participant: Honest, count: int | None) -> None:
    """Steps 2 and 3: searches and commits. If the prover fails, no root is published."""
    try:
        participant.search(chain.round_of(participant.key), chain.time_left(), count)
        chain.publish(participant.key, participant.commit(chain.time_left()))
    except grpc.RpcError as error:
        print(f"{participant.key} has no root: {error.details()}", file=sys.stderr)


def ask_to_open(
    chain: Chain, participant: Honest, timeout: float
) -> list[types_pb2.Opening]:
    """Step 5: asks for the openings. Openings that come late count as missing."""
    head = chain.heads[participant.key]
    try:
        return participant.open(head, chain.seed, chain.sample, timeout)
    except grpc.RpcError as error:
        print(f"{participant.key} has no openings: {error.details()}", file=sys.stderr)
        return []


def refused_field(error: grpc.RpcError) -> str:
    """Returns the field that a service refused, such as "openings[3].path", or else ""."""
    refusal = error_details_pb2.BadRequest()
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(refusal)
    return "".join(violation.field for violation in refusal.field_violations)


def judge(
    chain: Chain,
    key: str,
    openings: list[types_pb2.Opening],
    validator: Validator,
    other: Validator,
) -> str:
    """Steps 6 and 7: one validator's verdict. An error means "could not verify", never fraud."""
    from_chain = {"round": chain.round_of(key), "head": chain.heads[key]}
    request = verifier_pb2.VerifyRequest(
        **from_chain, seed=chain.seed, sample_size=chain.sample, openings=openings
    )
    try:
        reply = validator.Verify(request, timeout=VERIFY_TIMEOUT)
    except grpc.RpcError as error:
        if refused_field(error).startswith(("head.", "openings")):
            return "bad openings"
        raise
    if reply.proves_work:
        return "honest"
    # The other validator needs only that one opening, and recomputes one nonce.
    accusation = verifier_pb2.VerifyRequest(
        **from_chain,
        selection=verifier_pb2.SELECTION_FRAUD_PROOF,
        openings=[reply.fraud_proof],
    )
    confirmed = other.Verify(accusation, timeout=VERIFY_TIMEOUT)
    if confirmed.verdict != verifier_pb2.VERDICT_FRAUD:
        raise RuntimeError(f"the proof of fraud against {key} is false")
    return "fraud"


def connect(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])


def play_epoch(options: argparse.Namespace) -> dict[str, object]:
    kinds = zip([Honest, Pads, Repeats, Withholds], options.provers, strict=True)
    participants = [kind(connect(address)) for kind, address in kinds]
    first, second = (Validator(connect(address)) for address in options.validators)

    # Step 1: the chain announces the round, and its window opens.
    round_ = types_pb2.Round(
        block_hash=options.block_hash,
        block_height=1,
        r_target=options.r_target,
        preset=options.preset,
        profile=types_pb2.PROFILE_SEALED,
        arithmetic_id="int8-v1",
    )
    chain = Chain(round_, options.sample, time.monotonic() + options.window)
    with ThreadPoolExecutor(len(participants)) as pool:
        list(pool.map(lambda each: take_part(chain, each, options.count), participants))
    chain.draw_seed()

    results = []
    total = 0
    for participant in participants:
        key, count, verdicts = participant.key, 0, ["no root", "no root"]
        if key in chain.heads:
            count = chain.heads[key].count
            openings = ask_to_open(chain, participant, options.window)
            verdicts = [
                judge(chain, key, openings, first, second),
                judge(chain, key, openings, second, first),
            ]
        weight = count if verdicts == ["honest", "honest"] else 0
        total += weight
        results.append(
            {"key": key, "count": count, "verdicts": verdicts, "weight": weight}
        )

    # Step 8: the sum of the weights sets the next epoch's difficulty.
    request = verifier_pb2.AdjustDifficultyRequest(
        round=round_, proofs=total, wanted_proofs=options.wanted
    )
    reply = first.AdjustDifficulty(request, timeout=VERIFY_TIMEOUT)
    return {"participants": results, "next_r_target": reply.r_target}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--provers", nargs=4, required=True, metavar="HOST:PORT")
    add("--validators", nargs=2, required=True, metavar="HOST:PORT")
    add("--block-hash", default=secrets.token_hex(32), help="by default a fresh one")
    add("--preset", default="tiny", help="the model's shape")
    add("--r-target", type=float, default=1.341)
    add("--window", type=float, default=10, help="seconds in which roots are taken")
    add("--count", type=int, help="the most nonces for each prover to check")
    add("--sample", type=int, default=200, help="places to open of each root")
    add("--wanted", type=int, default=10000, help="proofs wanted in an epoch")
    try:
        print(json.dumps(play_epoch(parser.parse_args())))
    except grpc.RpcError as error:
        print(f"the epoch could not be finished: {error.details()}", file=sys.stderr)
        sys.exit(2 if error.code() == grpc.StatusCode.INVALID_ARGUMENT else 3)


if __name__ == "__main__":
    main()
