"""An honest participant, and three who cheat. Each drives a prover of its own."""

import time
from datetime import timedelta

import grpc
from spherepow.v1 import prover_pb2, prover_pb2_grpc, types_pb2
from tree import Leaf, Tree, draw

# The search takes this share of the window, which leaves time to commit and publish.
SEARCH_SHARE = 0.9
ENDED = (prover_pb2.PHASE_STOPPED, prover_pb2.PHASE_FINISHED)
FIRST_INVENTED_NONCE = 1 << 62


class Honest:
    """Leaves everything to its prover, which commits and opens from its journal."""

    key = "honest"

    def __init__(self, channel: grpc.Channel) -> None:
        self.prover = prover_pb2_grpc.ProverServiceStub(channel)
        self.round_id = ""

    def search(self, round_: types_pb2.Round, window: float, count: int | None) -> None:
        """Step 2: searches for most of the window, or until `count` nonces are checked."""
        seconds = SEARCH_SHARE * window
        end = time.monotonic() + seconds
        # With a duration, the prover stops by itself even if this program dies.
        start = prover_pb2.StartRoundRequest(
            round=round_,
            split={"nonce_limit": count},
            duration=timedelta(seconds=seconds),
            recheck=True,
        )
        status = self.prover.StartRound(start, timeout=seconds).status
        self.round_id = status.round_id
        while status.phase not in ENDED and time.monotonic() < end:
            time.sleep(min(0.1, max(end - time.monotonic(), 0)))
            request = prover_pb2.GetStatusRequest(round_id=self.round_id)
            status = self.prover.GetStatus(request, timeout=window).status

    def commit(self, timeout: float) -> types_pb2.TreeHead:
        """Step 3: returns the root and count to publish."""
        request = prover_pb2.CommitProofsRequest(round_id=self.round_id)
        return self.prover.CommitProofs(request, timeout=timeout).head

    def open(
        self, head: types_pb2.TreeHead, seed: str, sample: int, timeout: float
    ) -> list[types_pb2.Opening]:
        """Step 5: returns the openings of the places that the seed names."""
        request = prover_pb2.OpenProofsRequest(
            round_id=self.round_id, head=head, seed=seed, sample_size=sample
        )
        return list(self.prover.OpenProofs(request, timeout=timeout).openings)


class Pads(Honest):
    """Doubles its count with invented proofs, in a tree that it builds itself."""

    key = "pads"
    tree: Tree

    def extra_leaves(self, real: list[Leaf]) -> list[Leaf]:
        return [(FIRST_INVENTED_NONCE + i, leaf[1]) for i, leaf in enumerate(real)]

    def commit(self, timeout: float) -> types_pb2.TreeHead:
        real: list[Leaf] = []
        digest = ""
        request = prover_pb2.StreamProofsRequest(round_id=self.round_id, no_wait=True)
        for message in self.prover.StreamProofs(request, timeout=timeout):
            real += zip(message.proofs.nonces, message.proofs.distances, strict=True)
            digest = message.proofs.round_digest
        self.tree = Tree(digest, sorted(real + self.extra_leaves(real)))
        return types_pb2.TreeHead(root=self.tree.root, count=len(self.tree.leaves))

    def open(
        self, head: types_pb2.TreeHead, seed: str, sample: int, timeout: float
    ) -> list[types_pb2.Opening]:
        return [
            types_pb2.Opening(
                index=index,
                nonce=self.tree.leaves[index][0],
                distance=self.tree.leaves[index][1],
                path=[{"pivot": p, "hash": h} for p, h in self.tree.path(index)],
            )
            for index in draw(head.root, head.count, seed, sample)
        ]


class Repeats(Pads):
    """Doubles its count with a copy of each real proof."""

    key = "repeats"

    def extra_leaves(self, real: list[Leaf]) -> list[Leaf]:
        return real


class Withholds(Pads):
    """Adds invented proofs, but opens only real ones, so that nobody gets a proof of fraud."""

    key = "withholds"

    def open(
        self, head: types_pb2.TreeHead, seed: str, sample: int, timeout: float
    ) -> list[types_pb2.Opening]:
        openings = super().open(head, seed, sample, timeout)
        return [each for each in openings if each.nonce < FIRST_INVENTED_NONCE]
