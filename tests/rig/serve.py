"""Serves the scripted model while one command runs: serve.py PORT TURNS LOG SECONDS COMMAND...

It must be the first process of new network and process namespaces, so that the command can reach
nothing but the model, and all that it started ends with it. Exits as the command did, or 124.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from model_server import ModelServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def main() -> int:
    port, turns, log, seconds, *command = sys.argv[1:]
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run outside namespaces of its own")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    signal.signal(signal.SIGALRM, lambda *_: os._exit(124))
    signal.alarm(int(seconds))
    with Path(log).open("w") as requests:
        server = ModelServer(int(port), json.loads(Path(turns).read_text()), requests)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        child = subprocess.Popen(command, start_new_session=True)
        while True:  # The first process inherits every orphan, and has to reap them.
            pid, status = os.wait()
            if pid == child.pid:
                return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    os._exit(main())
