"""A gpsd at the other end of a socket pair."""

import json
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from threading import Thread

Position = Callable[[], tuple[float, float] | None]  # latitude and longitude; None with no fix


def line(kind: str, **fields: object) -> bytes:
    return json.dumps({"class": kind, **fields}).encode() + b"\r\n"


def stamp(utc_s: float) -> str:
    return datetime.fromtimestamp(utc_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class FakeGpsd:
    def __init__(
        self, position: Position, utc_s: Callable[[], float] = time.time, period_s: float = 1.0
    ) -> None:
        self._position, self._utc_s, self.period_s = position, utc_s, period_s
        self.running = True  # False drops the clients and refuses new ones
        self.has_receiver = True

    def connect(self, port: int = 2947) -> socket.socket:
        if not self.running:
            raise ConnectionRefusedError("Connection refused")
        ours, theirs = socket.socketpair()
        Thread(target=self._serve, args=(ours,), name="fake gpsd", daemon=True).start()
        return theirs

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            client.sendall(line("VERSION", proto_major=3))
            # Like gpsd, it reports nothing until it is asked to.
            verb, _, options = client.recv(256).rstrip(b";\r\n").partition(b"=")
            if verb != b"?WATCH" or json.loads(options) != {"enable": True, "json": True}:
                return
            receivers = [{"class": "DEVICE", "path": "/dev/ttyACM0"}] if self.has_receiver else []
            client.sendall(line("DEVICES", devices=receivers) + line("WATCH", enable=True, json=True))
            while self.running:
                if self.has_receiver:
                    client.sendall(line("SKY", satellites=[]) + self._report())
                if select.select([client], [], [], self.period_s)[0]:
                    return  # the client has gone

    def _report(self) -> bytes:
        position = self._position()
        if position is None:
            return line("TPV", mode=1)
        return line("TPV", mode=3, time=stamp(self._utc_s()), lat=position[0], lon=position[1], eph=4.0)
