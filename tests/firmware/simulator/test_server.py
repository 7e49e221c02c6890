import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from drivers.simulated import SITES
from drivers.simulated.handheld import Handheld
from firmware.simulator.controls import Controls
from firmware.simulator.server import MOST_BODY_BYTES, serving
from store.errors import LookbackError

PRESS = '{"number": 0, "kind": "press"}'


@pytest.fixture(scope="module")
def device(field):
    return Handheld(field.world, SITES["Old barn"])


@pytest.fixture(scope="module")
def address(device):
    controls = Controls(device, None, SITES)
    with serving(0, controls.files, controls.actions) as address:
        yield urlsplit(address)


def ask(address, name, body=None, headers=None, root=None):
    connection = HTTPConnection(address.netloc, timeout=30)
    connection.request("GET" if body is None else "POST", (root or address.path) + name, body, headers or {})
    with connection.getresponse() as answer:
        answer.read()
    return answer


def test_its_own_page_may_press_a_key(address, device):
    own = {"Origin": f"http://{address.netloc}", "Sec-Fetch-Site": "same-origin"}
    assert address.hostname == "127.0.0.1"
    assert ask(address, "key", PRESS, own).status == 200
    assert [event[:2] for event in device.keys.read(0)] == [(0, "press")]
    assert "frame-ancestors 'none'" in ask(address, "").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "stranger",
    [
        {"headers": {"Host": "elsewhere.example"}},
        {"headers": {"Host": "localhost.elsewhere.example"}},
        {"headers": {"Origin": "http://elsewhere.example"}},
        {"headers": {"Origin": "http://127.0.0.1:1"}},
        {"headers": {"Origin": "null"}},
        {"headers": {"Sec-Fetch-Site": "cross-site"}},
        {"headers": {"Sec-Fetch-Site": "same-site"}},
        {"root": "/"},
        {"root": "/" + "a" * 22 + "/"},
    ],
)
def test_a_stranger_can_neither_look_nor_press(address, device, stranger):
    assert ask(address, "screen.png", **stranger).status == 403
    assert ask(address, "key", PRESS, **stranger).status == 403
    assert not device.keys.read(0)


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("../server.py", None, 404),
        ("key", None, 404),
        ("halt", "{}", 404),
        ("key", PRESS + " " * MOST_BODY_BYTES, 413),
        ("key", "[" * MOST_BODY_BYTES, 400),
        ("key", "[]", 400),
        ("key", '{"number": 4, "kind": "press"}', 400),
        ("key", '{"number": 1.0, "kind": "press"}', 400),
        ("key", '{"number": 0, "kind": "kick"}', 400),
        ("move", '{"turn_deg": NaN}', 400),
        ("move", '{"ahead_m": 1e9}', 400),
        ("move", '{"ahead_m": "1"}', 400),
        ("jump", '{"site": "Moon"}', 400),
    ],
    ids=lambda value: str(value)[:32],
)
def test_a_bad_request_changes_nothing(address, device, name, body, status):
    assert ask(address, name, body).status == status
    assert not device.keys.read(0)
    assert device.walk.goal == SITES["Old barn"]


def test_each_run_has_a_secret_of_its_own(address):
    with serving(0, {}, {}) as other:
        assert urlsplit(other).path != address.path


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(LookbackError, match=f"port {port}"), serving(port, {}, {}):
            pass
