"""Ends and interrupts recordings as users do. Run it in a folder that has ./spin and ./receive."""

import json
import os
import pty
import select
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

RECORDING = Path("perf.data")
RECORD = ["pgokit", "record", "--rate", "2000000"]
# Says when it has run for long enough to be sampled, counts its SIGINTs, and ends with its input.
PATIENT = [
    "sh",
    "-c",
    "trap 'echo interrupted' INT; ./spin 300; echo $$; for _ in 1 2 3; do read -r _ && break; done; exit 3",
]
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
attaches = unittest.skipIf(YAMA.exists() and int(YAMA.read_text()), "Yama may allow only descendants")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def is_traced(pid):
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


class Control(unittest.TestCase):
    def setUp(self):
        RECORDING.unlink(missing_ok=True)

    def start(self, command, stdin=subprocess.PIPE):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "text": True}
        process = self.enterContext(
            subprocess.Popen(["env", "--default-signal", *command], process_group=0, **pipes)
        )
        self.addCleanup(process.kill)
        return process

    def start_patient(self, *wrapper):
        recorder = self.start([*RECORD, "--", *wrapper, *PATIENT])
        return recorder, int(recorder.stdout.readline())

    def assert_recorded(self):
        self.assertIn(
            "spin", subprocess.check_output(["perf", "script", "-i", RECORDING, "-F", "ip,sym"], text=True)
        )

    def check_interruption(self, send, *wrapper):
        recorder, _ = self.start_patient(*wrapper)
        send(recorder.pid, signal.SIGINT)
        wait_until(RECORDING.exists)
        self.assert_recorded()
        self.assertEqual(recorder.communicate("\n")[0], "interrupted\n")
        self.assertEqual(recorder.returncode, 3)

    def test_a_signal_for_the_group_reaches_the_command_once(self):
        self.check_interruption(os.killpg)

    def test_a_signal_for_the_recorder_is_passed_on(self):
        self.check_interruption(os.kill)

    def test_a_command_that_leaves_the_group_still_gets_its_signals(self):
        self.check_interruption(os.killpg, "setsid")

    def test_pipes_close_when_the_command_closes_them(self):
        recorder = self.start([*RECORD, "--", "sh", "-c", "exec >&-; read -r _; exit 3"])
        self.assertTrue(select.select([recorder.stdout], [], [], 60)[0])
        self.assertEqual(recorder.stdout.read(), "")
        recorder.stdin.close()
        self.assertEqual(recorder.wait(), 3)

    def test_ctrl_c_on_a_terminal(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvp(
                "env", ["env", "--default-signal", *RECORD, "--", "sh", "-c", "./spin 300; echo; exec cat"]
            )
        os.read(terminal, 1)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        self.assert_recorded()

    def test_job_control(self):
        recorder, command = self.start_patient()
        os.killpg(recorder.pid, signal.SIGTSTP)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1]))
        wait_until(lambda: state_of(command) == "T")
        os.killpg(recorder.pid, signal.SIGCONT)
        recorder.communicate("\n")
        self.assertEqual(recorder.returncode, 3)
        self.assert_recorded()

    def test_a_killed_recorder_leaves_the_command_and_the_old_file(self):
        RECORDING.write_text("old")
        recorder = self.start([*RECORD, "--", "sh", "-c", "./spin 30; echo; read -r _; ./spin 30; echo done"])
        recorder.stdout.readline()
        recorder.kill()
        recorder.wait()
        self.assertEqual(recorder.communicate("\n")[0], "done\n")
        self.assertEqual(RECORDING.read_text(), "old")

    def test_the_command_outlives_the_time_limit(self):
        recorder = self.start([*RECORD, "--duration", "0.01", "--", "sh", "-c", "read -r _; exit 3"])
        wait_until(RECORDING.exists)
        recorder.communicate("\n")
        self.assertEqual(recorder.returncode, 3)

    @attaches
    def test_a_transfer_outlasts_the_recording(self):
        size, part = 1 << 28, bytes(1 << 16)
        ours, theirs = map(self.enterContext, socket.socketpair())
        process = self.start(["./receive", str(size)], stdin=theirs)
        recorder = self.start([*RECORD, "-p", str(process.pid)])
        sent = 0
        while not (is_traced(process.pid) and state_of(process.pid) == "S"):
            if sent > size // 2:
                self.skipTest("no stop came during the call")
            ours.sendall(part * 16)
            sent += 16 * len(part)
        recorder.terminate()
        self.assertEqual(recorder.communicate()[0], "")
        self.assertEqual(recorder.returncode, 0)
        ours.sendall(part)
        ours.close()
        self.assertEqual(int(process.stdout.read()), sent + len(part))

    @attaches
    def test_a_process_until_the_time_limit(self):
        process = self.start(["./spin", "600000"])
        # On a busy machine, it may hardly run in so short a time.
        for seconds in "0.2", "2", "20":
            summary = subprocess.check_output([*RECORD, "--json", "-p", str(process.pid), "-d", seconds])
            if json.loads(summary)["bursts"] >= 5:
                break
        self.assert_recorded()
        self.assertEqual(state_of(process.pid), "R")

    @attaches
    def test_a_process_until_it_ends(self):
        process = self.start(["sh", "-c", "read -r _; ./spin 300; exit 3"])
        recorder = self.start([*RECORD, "-p", str(process.pid)])
        wait_until(Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text)
        print(file=process.stdin, flush=True)
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(process.wait(), 3)
        self.assert_recorded()


if __name__ == "__main__":
    unittest.main()
