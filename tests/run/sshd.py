"""A real OpenSSH server on loopback, with an `ssh` that knows it as "target"."""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

SSHD = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")


class Server:
    """Each login runs `folder`/login first, which stands for the start-up files of the user there."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\n"
            f"AuthorizedKeysFile {folder}/user.pub\n"
            f"StrictModes no\nPidFile none\nUsePAM {'yes' if os.getuid() == 0 else 'no'}\nPrintMotd no\n"
            f'ForceCommand . {folder}/login; exec sh -c "$SSH_ORIGINAL_COMMAND"\n'
        )
        (folder / "known_hosts").write_text("target " + (folder / "host.pub").read_text())
        (folder / "config").write_text(
            f"Host stranger\nHostKeyAlias stranger\nHost target stranger\n"
            f"HostName 127.0.0.1\nPort {self.port}\n"
            f"HostKeyAlias target\nIdentityFile {folder}/user\nIdentitiesOnly yes\nBatchMode yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\nStrictHostKeyChecking yes\n"
        )
        self.bin.mkdir()
        ssh = shutil.which("ssh")
        (self.bin / "ssh").write_text(
            f'#!/bin/sh\necho $$ > {folder}/ssh.pid\nexec {ssh} -F {folder}/config "$@"\n'
        )
        (self.bin / "ssh").chmod(0o755)

    def log_in_with(self, home, **variables):
        lines = [
            f"export {name}={shlex.quote(str(value))}" for name, value in {"HOME": home, **variables}.items()
        ]
        (self.folder / "login").write_text("\n".join([*lines, "cd", "echo Welcome\n"]))

    @property
    def client_pid(self):
        return int((self.folder / "ssh.pid").read_text())

    @contextlib.contextmanager
    def running(self):
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        with subprocess.Popen(
            [SSHD, "-D", "-E", self.folder / "log", "-f", self.folder / "sshd_config"]
        ) as process:
            try:
                while (
                    not (self.folder / "log").exists() or "listening" not in (self.folder / "log").read_text()
                ):
                    assert process.poll() is None, (self.folder / "log").read_text()
                    time.sleep(0.02)
                yield self
            finally:
                process.terminate()
