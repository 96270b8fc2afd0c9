"""ssh:// hosts, against a real sshd and against hosts that misbehave. Run scripts/test-ssh."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from rig import PROGRAMS, QUICK, ROOT, SshCase, free_port, processes, wait_until

LONG = ("--shape=tiny", "--grace=3", "--sample=20", "--threads=1")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class RealSshd(SshCase):
    def await_window(self):
        """Gives the prover's process id, once it has done more than a warm-up's work."""
        wait_until(lambda: any(cpu_seconds(pid) > 1.5 for pid in self.provers()))
        (prover,) = self.provers()
        return prover

    def test_an_audit_passes_and_uploads_only_what_is_missing_or_damaged(self):
        folder = self.home / "it's a $(folder)"
        host = f"ssh://renter@gpu-1:{self.port}"
        hosts = self.audit(host, "ssh://gpu-2", "--ssh-folder", folder)
        self.assertEqual([line["result"] for line in hosts.values()], ["pass"] * 2)
        self.assertEqual(hosts[host]["reported"][0]["prover"], host)
        wait_until(lambda: not self.left_over(), 10)
        (prover,) = folder.glob("*/spherepow-prover")
        self.assertEqual(list(folder.iterdir()), [prover.parent])

        uploaded = prover.stat().st_ctime_ns
        self.audit(host, "--ssh-folder", folder)
        self.assertEqual(prover.stat().st_ctime_ns, uploaded)
        next(prover.parent.glob("libgrpc.so*")).unlink()
        self.audit(host, "--ssh-folder", folder)
        self.assertNotEqual(prover.stat().st_ctime_ns, uploaded)

    def test_an_epoch_takes_hosts_from_its_arguments_and_from_a_fleet_file(self):
        fleet = {
            "participants": [{"public_key": "k", "provers": ["ssh://a", "ssh://b"]}]
        }
        (self.work / "fleet.json").write_text(json.dumps(fleet))
        options = "--round", ROOT / "examples/tiny.json", "--count=200", "--sample=5"
        for hosts in "ssh://a", "--fleet=fleet.json":
            self.finish(self.start(*options, hosts, command="epoch"), 0)
            self.assertIn('"verdict": "honest"', json.dumps(self.lines[-1]))

    def test_a_host_that_fails_costs_no_other_its_audit(self):
        absent = f"ssh://absent:{free_port()}"
        names = "good", "locked", "stranger", "impostor", absent
        (self.work / "hosts").write_text("\n".join(names))
        hosts = self.audit(
            "--hosts=hosts", "--patience=1", "--claim=1e-9TOPS", status=3
        )
        for host, result, cause in [
            ("ssh://good", "pass", "It proved"),
            ("ssh://locked", "inconclusive", "it refused our key"),
            ("ssh://stranger", "inconclusive", "its host key is unknown"),
            ("ssh://impostor", "inconclusive", "its host key has changed"),
            (absent, "down", "Connection refused"),
        ]:
            with self.subTest(host=host):
                self.assertEqual(hosts[host]["result"], result)
                self.assertIn(cause, hosts[host]["reason"])
        self.assertIn("ssh://locked: it refused our key", self.errors)
        self.assertIn("says nothing against it", hosts["ssh://locked"]["reason"])
        line = hosts[absent]
        replay = ["audit", "--replay", line["record"], "--signer", line["signer"]]
        quiet = {"cwd": self.work, "capture_output": True}
        subprocess.run([PROGRAMS / "spherepow", *replay], check=True, **quiet)

    def test_no_process_outlives_a_killed_auditor(self):
        audit = self.start(*LONG, "--seconds=600", "ssh://gpu")
        self.await_window()
        self.assertEqual(len(self.left_over()), 3)  # The auditor, ssh and the prover.
        audit.kill()
        wait_until(lambda: not self.left_over(), 10)

    def test_ctrl_c_leaves_the_link_for_the_last_proofs(self):
        audit = self.start(*LONG, "--seconds=600", "ssh://gpu")
        self.await_window()
        os.killpg(audit.pid, signal.SIGINT)
        line = self.finish(audit, 3)["ssh://gpu"]
        self.assertEqual((line["result"], line["uptime"]), ("pass", 1))

    def test_a_standing_audit_logs_in_again(self):
        audit = self.start(*QUICK, "--every=3s", "ssh://gpu")
        self.assertEqual(json.loads(audit.stdout.readline())["result"], "pass")
        (first,) = self.provers()
        os.kill(first, signal.SIGKILL)
        results = [json.loads(audit.stdout.readline())["result"] for _ in range(2)]
        self.assertEqual(results[-1], "pass")
        self.assertNotIn(self.provers(), ([], [first]))

    def test_a_new_login_ends_the_prover_that_a_broken_link_left_behind(self):
        audit = self.start(*QUICK, "--every=3s", "ssh://gpu")
        audit.stdout.readline()
        (first,) = self.provers()
        # A stopped prover cannot notice that its link has ended.
        os.kill(first, signal.SIGSTOP)
        for pid, command in processes(f"{self.folder}/config").items():
            if pid != audit.pid and command.endswith(" sh "):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: set(self.provers()) - {first})
        wait_until(lambda: first not in self.provers(), seconds=10)

    def test_the_rest_of_a_window_is_in_doubt_after_a_lost_link(self):
        started = time.monotonic()
        audit = self.start(*LONG, "--seconds=15", "ssh://gpu")
        os.kill(self.await_window(), signal.SIGKILL)
        rest = 15 - (time.monotonic() - started)
        self.assertGreater(self.finish(audit, 0)["ssh://gpu"]["doubt_seconds"], rest)

    def test_the_users_configuration_forwards_nothing_to_a_host(self):
        config = self.work / "generous"
        config.write_text(
            "ForwardAgent yes\nForwardX11 yes\nRequestTTY force\nRemoteCommand top\n"
            f"RemoteForward 9 127.0.0.1:{self.port}\nControlMaster auto\n"
        )
        # With -G, ssh prints its settings and connects to nothing.
        ssh = self.script("ssh", 'ssh -G -F generous "$@" >settings')
        self.audit("ssh://gpu", "--patience=0.1", status=3, ssh=ssh)
        settings = (self.work / "settings").read_text().splitlines()
        for name in "forwardagent", "forwardx11":
            self.assertIn(f"{name} no", settings)
        self.assertIn("requesttty false", settings)
        self.assertFalse([line for line in settings if line.startswith("remote")])


class LocalShell(SshCase):
    """--ssh is a script that plays each host."""

    def play(self, hosts, *options):
        """`hosts` gives each name a script, a result and a part of its reason."""
        cases = "".join(f"{name}) {text} ;;\n" for name, (text, *_) in hosts.items())
        ssh = self.script(
            "ssh",
            'while [ "$1" != -- ]; do shift; done\n'
            "export XDG_CACHE_HOME=$PWD/$2 SPHEREPOW_DEVICE=cpu SPHEREPOW_THREADS=1\n"
            f"mkdir -p $2\ncase $2 in\n{cases}esac",
        )
        addresses = [f"ssh://{name}" for name in hosts]
        lines = self.audit(*addresses, "--patience=1", *options, status=3, ssh=ssh)
        for name, (_, result, cause) in hosts.items():
            with self.subTest(host=name):
                line = lines[f"ssh://{name}"]
                self.assertIn(cause, line["reason"])
                self.assertEqual(line["result"], result)
                self.assertLess(len(line["reason"]), 3000)
        self.assertNotIn("\x1b", self.errors)
        wait_until(lambda: not processes(str(self.work)), 10)

    def with_tools(self, folder, *names, **scripts):
        """Gives a host's script that has only these programs."""
        (self.work / folder).mkdir()
        for name in "mkdir", "mv", "rm", "cat", *names:
            (self.work / folder / name).symlink_to(shutil.which(name))
        for name, text in scripts.items():
            self.script(f"{folder}/{name}", text)
        return f"PATH=$PWD/{folder} exec /bin/sh"

    def test_garbage_and_endless_answers_harm_nothing(self):
        ready = "; ".join(
            f'echo "spherepow-link: {line}"'
            for line in ("machine $(uname -sm)", "starting", "warning \x1b[2J", "ready")
        )
        hosts = {
            "good": ("exec sh", "pass", "It proved"),
            "random": ("exec cat /dev/urandom", "down", "garbage"),
            "zeros": ("exec cat /dev/zero", "down", "without end"),
            "lines": ('exec yes "$0"', "down", "without end"),
            "noisy": ('exec yes "$0" >&2', "down", "--ssh-timeout"),
            "drips": ("while sleep 1; do printf .; done", "down", "--ssh-timeout"),
            "escapes": ("printf '\\033[2J' >&2; exit 1", "down", "\\x1b[2J"),
            "babbles": (f'{ready}; exec yes "$0"', "down", "ssh://babbles"),
        }
        self.play(hosts, "--ssh-timeout=15", "--load-timeout=15")

    def test_an_unfit_host_is_told_why_and_gzip_is_not_needed(self):
        arm = self.with_tools("a", uname="echo Linux aarch64")
        old = f'{shutil.which("tar")} "$@" && echo "#!/bin/sh\necho GLIBC_2.28 not found >&2; exit 1" >"$4/spherepow-prover"'
        old = self.with_tools("o", "uname", "head", "gzip", tar=old)
        hosts = {
            "plain": (
                self.with_tools("p", "uname", "head", "tar"),
                "pass",
                "It proved",
            ),
            "arm": (arm, "inconclusive", 'processor or system: it is "Linux aarch64"'),
            "bare": (
                self.with_tools("b", "uname", "head"),
                "inconclusive",
                "program tar",
            ),
            "old": (old, "inconclusive", "GLIBC_2.28 not found"),
            "closed": (": >closed/spherepow; exec sh", "inconclusive", "--ssh-folder"),
            "gpu": ("SPHEREPOW_DEVICE=cuda:99 exec sh", "inconclusive", "cuda:99"),
            "lost": ("exec ./no-such-ssh", "inconclusive", "ssh could not be run"),
        }
        self.play(hosts)
        self.assertEqual(list(self.work.glob("*/spherepow/part-*")), [])

    def test_a_full_disk_and_a_noexec_disk_are_named(self):
        unshare = "unshare --map-root-user --mount"
        if subprocess.call(f"{unshare} mount -t tmpfs none {self.work}", shell=True):
            self.skipTest("this machine gives us no mounts of our own")
        mount = f"exec {unshare} sh -c 'mount -t tmpfs -o %s none %s && exec sh'"
        hosts = {
            "full": (mount % ("size=1m", "full"), "inconclusive", "its disk is full"),
            "inert": (mount % ("noexec", "inert"), "inconclusive", "mounted noexec"),
        }
        self.play(hosts)

    def test_no_name_becomes_an_option_or_a_shell_word(self):
        ssh = self.script("ssh", "touch started")
        for name in [
            "-oProxyCommand=touch started",
            "-oProxyCommand=id",
            "-F@gpu",
            "root@-E",
            "gpu;id",
            "$(id)@gpu",
            "gpu%h",
            "gpu:-1",
            "root:secret@gpu",
        ]:
            (self.work / "hosts").write_text(name)
            fleet = {"participants": [{"provers": [f"ssh://{name}"]}]}
            (self.work / "fleet").write_text(json.dumps(fleet))
            for argument in f"ssh://{name}", "--hosts=hosts", "--fleet=fleet":
                with self.subTest(name=name, argument=argument):
                    self.audit(argument, status=2, ssh=ssh)
                    self.assertNotIn("secret", self.errors)
        self.assertFalse((self.work / "started").exists())

    def test_a_host_list_is_read_however_it_was_saved(self):
        text = "# Rack 1\n\n a slots=8\nroot@b:2222\t# new\nssh://[::1]\nA\n"
        expected = ["ssh://a", "ssh://root@b:2222", "ssh://[::1]"]
        for saved in (
            text.encode(),
            text.replace("\n", "\r\n").encode("utf-16"),
            text.replace("\n", "\r").replace(" a", "\xa0a").encode("utf-8-sig"),
        ):
            (self.work / "hosts").write_bytes(saved)
            hosts = self.audit("--hosts=hosts", "--patience=0.1", status=3, ssh="false")
            self.assertEqual(list(hosts), expected)
            self.assertIn("line 6 of the host list repeats", self.errors)

    def test_an_empty_or_unclear_host_list_is_refused(self):
        for text, complaint in [
            ("", "lists no host"),
            ("# None yet\n\n", "lists no host"),
            ("a\nb ansible_host=c\n", "line 2 has"),
            ("gpu-[1-4]\n", "line 1 is"),
        ]:
            (self.work / "hosts").write_text(text)
            self.audit("--hosts=hosts", status=2, ssh="false")
            self.assertIn(complaint, self.errors)
        self.audit("--hosts=", status=2, ssh="false")
        self.audit("ssh://a", "SSH://A:22/", status=2, ssh="false")
        self.assertIn("listed once", self.errors)
