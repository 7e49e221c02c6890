import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from store.disk import replacing, sweep
from store.fact import Draft, Fact
from store.formats.archive import unpacked
from store.records import FRAME
from store.store import Store
from tests.durability import jobs, kills, power

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return jobs.make_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def disk():
    with TemporaryDirectory(dir=jobs.scratch_root()) as folder:
        yield Path(folder, "disk")


@pytest.mark.parametrize("job", jobs.JOBS)
def test_a_kill_loses_nothing(job, inputs, disk):
    assert kills.kill(job, inputs, disk, times=4, seed=1)["kills"] == 4


@pytest.mark.parametrize("job", jobs.JOBS)
def test_a_power_cut_loses_nothing(job, inputs, disk):
    assert power.cut(job, inputs, disk, seed=1)["cuts"] >= 10


@pytest.mark.parametrize("job", ["import", "merge"])
def test_a_job_that_stores_in_batches_has_several_of_several_facts(job, inputs, disk):
    jobs.prepare(job, inputs, disk)
    commits = []
    with jobs.reporting(commits.append):
        jobs.run(job, inputs, disk)
    assert len(commits) >= 3 and max(map(len, commits)) >= 3


@pytest.mark.parametrize("unsynced", ["facts.log", "*.part", "photos/??", "photos"])
def test_the_model_finds_a_sync_that_is_left_out(unsynced, inputs, disk):
    with pytest.raises(AssertionError, match=r"lost|damaged"):
        power.cut("capture", inputs, disk, 1, power.WAYS[:1], skips=lambda path: path.match(unsynced))


def test_a_torn_last_line_is_kept_aside(tmp_path):
    with Store(tmp_path) as store:
        first = store.facts.commit([Draft("skip", "a", [])])
    with store.facts.log.path.open("ab") as log:
        log.write(b"\0\0\n\xff\n")
    with Store(tmp_path) as store:
        second = store.facts.commit([Draft("skip", "b", [])])
        assert [line for line, _ in store.facts.log.read()] == first + second
    assert [path.read_bytes() for path in tmp_path.glob("torn-*.log")] == [b"\0\0\n\xff\n"]


def test_a_sweep_spares_live_writers(inputs, tmp_path):
    with replacing(tmp_path / "file") as file:
        file.write(b"whole")
        sweep(tmp_path)
    assert (tmp_path / "file").read_bytes() == b"whole"
    with unpacked(inputs / "more.zip", tmp_path) as folder:
        sweep(tmp_path)
        assert (folder / "0.jpg").exists()


def test_a_frame_that_two_writers_found_new_is_logged_once(tmp_path):
    with Store(tmp_path) as store:
        frame = Draft(FRAME, "key", {"photo": store.photos.put(b"photo")})
        assert store.facts.commit([frame]) == store.facts.commit([frame])
        assert len(list(store.facts.log.read())) == 1


def test_what_a_dead_writer_logged_is_synced_before_it_is_indexed(tmp_path, monkeypatch):
    with Store(tmp_path) as store:
        store.facts.log.path.write_bytes(Fact(Fact.make_id(1, "dead"), "skip", "a", []).encode() + b"\n")
    calls = []
    monkeypatch.setattr("os.fsync", lambda file: calls.append(Path(f"/proc/self/fd/{file}").readlink().name))
    monkeypatch.setattr("store.index.Index.add", lambda *_: calls.append("indexed"))
    with Store(tmp_path):
        assert calls.index("facts.log") < calls.index("indexed")
