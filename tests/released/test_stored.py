"""Today's programs must find in each stored file all that the release which stored it found.

SPHEREPOW_PROGRAMS_DIR names the folder of built programs, which is build/bin by default.

The files of 0.1.0 are tested beside their readers: tests/prover/journal-v1.sqlite3,
tests/gateway/fixtures/gateway-v1.sqlite3 and record-1.json among the epoch's tests. Its proofs files
and traces are written as those of 0.2.0 are.
"""

import json
import math
import os
import shutil
import unittest
from contextlib import ExitStack
from pathlib import Path

import stored
from programs import ROOT, Build

PROGRAMS = os.environ.get("SPHEREPOW_PROGRAMS_DIR", ROOT / "build/bin")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/printed"))
# These figures are computed from a record with the C library's exp and log, whose last bit may
# differ between machines. Every other number must be equal.
DERIVED = ("tops", "nonces_per_second", "pass_rate", "probability", "largest_fake")


def version(text):
    return [int(part) for part in text.split(".")]


def differences(today, released, path=""):
    """Yields each thing that the release found and today's programs did not. They may say more."""
    key = path.rpartition(".")[2]
    if key in ("reason", "warnings"):
        # These are sentences for people, which may be reworded.
        if released and not today:
            yield f"{path} is empty, and was {released!r}"
    elif isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name in today:
                yield from differences(today[name], value, f"{path}.{name}")
            # 0.2.0 gave 0 or "" for a reading that a GPU did not report.
            elif value or not key.startswith("reported"):
                yield f"{path}.{name} is gone"
    elif isinstance(released, list) and isinstance(today, list):
        if len(today) != len(released):
            yield f"{path} has {len(today)} items, and had {len(released)}"
        for index, pair in enumerate(zip(today, released)):
            yield from differences(*pair, f"{path}[{index}]")
    elif today != released:
        is_derived = key.startswith(DERIVED) and isinstance(today, float)
        if not (is_derived and math.isclose(today, released)):
            yield f"{path} is {today!r}, and was {released!r}"


class StoredFiles(unittest.TestCase):
    maxDiff = None

    def assert_opens_whole(self, kind, since="0.2.0"):
        """`since` is the first release that stored files of this kind."""
        self.assertTrue(RELEASES)
        releases = [each for each in RELEASES if version(each.name) >= version(since)]
        if not releases:
            self.skipTest(f"the files of {since} are not stored yet")
        for release in releases:
            with self.subTest(release=release.name), ExitStack() as stack:
                build = Build(PROGRAMS, stack)
                copy = shutil.copytree(release, build.scratch() / "copy")
                today = json.loads(json.dumps(stored.KINDS[kind](build, copy)))
                released = json.loads((release / f"printed/{kind}.json").read_text())
                self.assertEqual(list(differences(today, released)), [])

    def test_proofs_files_get_the_same_verdicts(self):
        self.assert_opens_whole("proofs")

    def test_openings_and_a_proof_of_fraud_get_the_same_verdicts(self):
        self.assert_opens_whole("openings", since="0.3.0")

    def test_traces_equal_new_ones(self):
        self.assert_opens_whole("traces")

    def test_records_replay_with_the_same_results(self):
        self.assert_opens_whole("records")

    def test_a_tuning_file_is_applied(self):
        self.assert_opens_whole("tuning")

    def test_a_journal_keeps_its_proofs_and_its_round_goes_on(self):
        self.assert_opens_whole("journal")

    def test_a_gateway_store_delivers_all_that_it_held(self):
        self.assert_opens_whole("gateway-store")

    def test_a_lost_key_item_or_bit_is_a_difference(self):
        released = {"result": "pass", "dist": [1.25, 1.5], "reason": "It passed."}
        more = released | {"reason": "It did well.", "cards": []}
        self.assertEqual(list(differences(more, released)), [])
        for changed in (
            {"dist": [1.25, 1.5], "reason": "It passed."},
            released | {"reason": ""},
            released | {"result": "slow"},
            released | {"dist": [1.25]},
            released | {"dist": [1.25, math.nextafter(1.5, 2)]},
        ):
            self.assertEqual(len(list(differences(changed, released))), 1, changed)


if __name__ == "__main__":
    unittest.main()
