"""Real programs on loopback."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

WIDTH, HEIGHT, FRAMES = 320, 240, 60


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return result


@contextmanager
def running(command, ready_url, ready_text=""):
    def is_ready():
        assert process.poll() is None, f"{command[0]} has ended"
        try:
            answer = httpx.get(ready_url, trust_env=False)
        except httpx.HTTPError:
            return False
        return answer.status_code < 500 and ready_text in answer.text

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(is_ready, 300)
            yield process
        finally:
            process.kill()


@contextmanager
def alertmanager(folder):
    (folder / "alerts.yml").write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]")
    address = f"127.0.0.1:{free_port()}"
    options = [f"--config.file={folder}/alerts.yml", f"--storage.path={folder}/state", "--cluster.listen-address="]
    with running(["prometheus-alertmanager", *options, f"--web.listen-address={address}"], f"http://{address}/-/ready"):
        yield f"http://{address}"


def write_clip(path):
    """A bright square crosses a dark floor."""
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F10:1 Ip A1:1 C420\n".encode())
        for number in range(FRAMES):
            frame = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
            frame[:HEIGHT] = 40
            frame[60:160, number * 17 % 220 :][:, :100] = 230
            file.write(b"FRAME\n" + frame.tobytes())


@contextmanager
def motion(folder, names=("Scrap Yard", "Boiler Room"), more="", is_open=True):
    """Yields the address of its web control. With one name, it runs without camera files. `more` overrides."""
    write_clip(folder / "clip.y4m")
    (folder / "pictures").mkdir()
    port = free_port()
    shared = f"""
        daemon off\nwebcontrol_port {port}\nwebcontrol_localhost on\nwebcontrol_parms 2\nwebcontrol_interface 1
        stream_port {free_port()}\nstream_localhost on\nwidth {WIDTH}\nheight {HEIGHT}\nframerate 5
        netcam_url file://{folder}/clip.y4m\ntarget_dir {folder}/pictures\nmovie_output off
        picture_output first\npicture_filename %t-%v-%Y%m%d%H%M%S\n{more}
    """
    for number, name in enumerate(names, 1):
        (folder / f"{number}.conf").write_text(f"camera_id {number}\ncamera_name {name}\n")
        shared += f"\ncamera {folder}/{number}.conf" if len(names) > 1 else f"\ncamera_name {name}"
    (folder / "motion.conf").write_text("\n".join(line.strip() for line in shared.splitlines()) + "\n")
    url = f"http://127.0.0.1:{port}"
    with running(
        ["motion", "-n", "-c", folder / "motion.conf"], f"{url}/0/detection/connection", "OK" if is_open else ""
    ):
        yield url


def llama_server_program():
    return shutil.which("llama-server", path=Path(sys.prefix, "llama", "bin")) or shutil.which("llama-server")


@contextmanager
def llama_server(model, *options):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [llama_server_program(), "-m", model, "--host", "127.0.0.1", "--port", str(port), "--jinja", *options]
    with running(command, f"{url}/health"):
        yield url
