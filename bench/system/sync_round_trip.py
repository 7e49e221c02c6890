"""A lesson goes from a laptop to the daemon, a guess comes back, and its correction is learned.

Once with rsync between local folders, and once with two real Syncthings that know only 127.0.0.1.

    python bench/system/sync_round_trip.py
"""

import csv
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from drivers.simulated import CLASSES, SITES, World

COMMAND = str(shutil.which("lookback", path=Path(sys.executable).parent))
PATIENCE_S = 120
CONFIG = """<configuration version="{version}">
  <folder id="lookback" path="{folder}" rescanIntervalS="10" fsWatcherEnabled="true" fsWatcherDelayS="1">
    <device id="{own}"/><device id="{other}"/>
  </folder>
  <device id="{own}"><address>tcp://127.0.0.1:{port}</address></device>
  <device id="{other}"><address>tcp://127.0.0.1:{other_port}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <startBrowser>false</startBrowser>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>"""


@contextmanager
def started(*words: object) -> Iterator[None]:
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def output(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout.strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def syncthing(laptop: Path, device: Path) -> Iterator[Callable[[], None]]:
    folders, ports = [laptop, device], [free_port(), free_port()]
    homes = [folder.with_suffix(".syncthing") for folder in folders]
    for home in homes:
        output("syncthing", "generate", f"--home={home}", "--no-default-folder", "--skip-port-probing")
    ids = [output("syncthing", "serve", f"--home={home}", "--device-id") for home in homes]
    with ExitStack() as stack:
        for i, home in enumerate(homes):
            version = ElementTree.parse(home / "config.xml").getroot().get("version")
            pair = {"own": ids[i], "other": ids[1 - i], "port": ports[i], "other_port": ports[1 - i]}
            (home / "config.xml").write_text(CONFIG.format(version=version, folder=folders[i], **pair))
            stack.enter_context(
                started(
                    "syncthing", "serve", f"--home={home}", "--no-browser", "--no-restart", "--no-upgrade"
                )
            )
        yield lambda: None


@contextmanager
def rsync(laptop: Path, device: Path) -> Iterator[Callable[[], None]]:
    def carry() -> None:
        output("rsync", "-rt", f"{laptop}/inbox/", f"{device}/inbox/")
        if (device / "outbox").is_dir():
            output("rsync", "-rtu", "--exclude=.*", f"{device}/outbox/", f"{laptop}/outbox/")

    yield carry


def round_trip(laptop: Path, carry: Callable[[], None]) -> None:
    inbox, outbox = laptop / "inbox", laptop / "outbox"

    def until(what: str, condition: Callable[[], object]) -> None:
        start_s = time.monotonic()
        while not condition():
            if time.monotonic() > start_s + PATIENCE_S:
                sys.exit(f"FAILED: {what}")
            time.sleep(0.5)
            carry()
        print(f"  {what}: {time.monotonic() - start_s:.0f} s", flush=True)

    def is_lesson(name: str) -> bool:
        path = outbox / "receipts.csv"
        return path.exists() and [name, "taken", "lesson"] in csv.reader(path.read_text().splitlines())

    def guesses() -> list[Path]:
        photos = (outbox / "to-annotate").glob("*.jpg")
        return [photo for photo in photos if photo.with_suffix(".json").exists()]

    world = World()
    for number, site in enumerate(SITES.values()):
        rendering = world.render(site)
        Image.fromarray(rendering.image).save(inbox / f"{number}.jpg")
        if number == 0:
            Image.fromarray(rendering.labels).save(inbox / "0.labels.png")
    (inbox / "classes.txt").write_text("\n".join(CLASSES))
    until("the lesson's receipt is back", lambda: is_lesson("0.labels.png"))
    until("a guess is back", guesses)
    photo = guesses()[0]
    document = json.loads(photo.with_suffix(".json").read_text())
    document["shapes"][0]["label"] = "reed"
    shutil.copy(photo, inbox)
    (inbox / f"{photo.stem}.json").write_text(json.dumps(document))
    until("the correction's receipt is back", lambda: is_lesson(f"{photo.stem}.json"))
    until(
        "status counts two lessons", lambda: json.loads((outbox / "status.json").read_text())["lessons"] == 2
    )


def main(scratch: Path) -> None:
    for tool in (rsync, syncthing):
        print(tool.__name__, flush=True)
        top = scratch / tool.__name__
        laptop, device, settings = top / "laptop", top / "device", top / "settings.toml"
        for folder in (laptop, device):
            (folder / "inbox").mkdir(parents=True)
        settings.write_text('[sync]\ninbox = "device/inbox"\n[capture]\nmode = "handheld"\n')
        words = ["--store", top / "store", "--settings", settings, "--board", "fake", "run"]
        with tool(laptop, device) as carry, started(COMMAND, *words):
            round_trip(laptop, carry)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
