"""Test hosts: each a real sshd on loopback, whose Python cannot see the controller's folder or cache."""

import getpass
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.faults import wait_until
from tests.support.real_servers import free_port

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
_PASSED_ON = ("PATH", "JAVA_HOME", "MAVEN_OPTS")


@contextmanager
def ssh_host(name, home, hidden):
    """Gives the host's `--tx`. Its workers run in `home / "work"`."""
    (home / "work").mkdir(parents=True)
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key], check=True)
    port = free_port()
    (home / "known_hosts").write_text(f"[127.0.0.1]:{port} {(home / 'host_key.pub').read_text()}")
    (home / "ssh_config").write_text(
        f"Host {name}\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nBatchMode yes\n"
        f"IdentityFile {home}/user_key\nIdentitiesOnly yes\nUserKnownHostsFile {home}/known_hosts\n"
    )
    (home / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host_key\nAuthorizedKeysFile {home}/user_key.pub\n"
        f"PidFile {home}/sshd.pid\nStrictModes no\nUsePAM {'yes' if os.geteuid() == 0 else 'no'}\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    variables = [f"{key}={os.environ[key]}" for key in _PASSED_ON if key in os.environ]
    python = ["env", *variables, f"METHODGEN_CACHE_DIR={home}/cache", "PYTEST_ADDOPTS=-p no:hypothesispytest"]
    python += ["bwrap", "--dev-bind", "/", "/", *(word for path in hidden for word in ("--tmpfs", str(path)))]
    (home / "python").write_text(f'#!/bin/sh\nexec {shlex.join([*python, sys.executable])} "$@"\n')
    (home / "python").chmod(0o755)
    if os.geteuid() == 0:  # sshd wants this folder, which only its service makes
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen([SSHD, "-D", "-f", home / "sshd_config", "-E", home / "sshd.log"]) as sshd:
        try:
            wait_until((home / "sshd.pid").exists, 60)
            yield f"ssh=-F {home}/ssh_config {name}//python={home}/python//chdir={home}/work"
        finally:
            sshd.terminate()
