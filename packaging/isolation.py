"""A place for a proof on Linux: no network, a display of its own, and nothing left running afterwards."""

import os
import subprocess
import sys
from pathlib import Path

from scenario import attempt, check, eventually

DISPLAY = ":120"
MARK = "SHIFTMATE_PROOF_ISOLATED"


def isolate() -> None:
    """Starts this script again in new namespaces, and returns only there. Its processes and mounts end with them."""
    if not (os.getpid() == 1 and os.environ.get(MARK)):
        namespaces = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
        sys.exit(subprocess.call([*namespaces, sys.executable, *sys.argv], env=os.environ | {MARK: "1"}))
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    check(not routes, "there is no network", routes)


def start_display() -> None:
    """It listens only on an abstract socket, which belongs to the network namespace and reaches into a chroot."""
    subprocess.Popen(["Xvfb", DISPLAY, "-screen", "0", "1400x900x24", "-nolisten", "unix", "-nolock", "-noreset"])
    os.environ["DISPLAY"] = DISPLAY
    check(eventually(lambda: not attempt("xdotool", "getmouselocation").returncode, 60), "there is a display")
