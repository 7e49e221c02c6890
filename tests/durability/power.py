"""Power cuts, on a model of a file system that promises no more than POSIX does.

A file's bytes last once it is synced, and a name once its folder is. LMDB syncs out of Python's sight, so it
is taken at its word: it comes back as of its last commit, or the one before.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from store.index import Index
from tests.durability import jobs

WAYS = ("only what was synced", "names without their bytes", "some of each, and garbage")


class Disk:
    """Keeps, for each moment, what was there and what was synced: by inode, bytes or {name: inode}."""

    def __init__(self, root):
        self._root, self._open = root, {}
        self.top = root.stat().st_ino
        self.moments, self.reported, self._commits = [], [], {}
        self._synced = self._look()

    def _look(self):
        now = {}
        for path in (self._root, *self._root.rglob("*")):
            if (inode := path.stat().st_ino) not in self._open:
                self._open[inode] = os.open(path, os.O_RDONLY)  # so that its number is not used again
            if path.is_dir():
                now[inode] = {each.name: each.stat().st_ino for each in path.iterdir()}
            else:
                now[inode] = b"" if path.name == "lock.mdb" else path.read_bytes()
            if path.name == "data.mdb" and now[inode] != (last := self._commits.get(inode, [now[inode]]))[-1]:
                self._commits[inode] = [last[-1], now[inode]]
            elif path.name == "data.mdb":
                self._commits[inode] = last
        return now

    def note(self, ids=()):
        self.reported = [*self.reported, *ids]
        moment = self._look(), dict(self._synced), dict(self._commits), self.reported
        if moment not in self.moments[-1:]:
            self.moments.append(moment)

    @contextmanager
    def watching(self, skips):
        """`skips` says of a path whether its sync is left out."""

        def sync(descriptor):
            self.note()  # written, and not yet synced
            if not skips(Path(f"/proc/self/fd/{descriptor}").readlink()):
                inode = os.fstat(descriptor).st_ino
                self._synced[inode] = self.moments[-1][0][inode]
            self.note()

        def noting(call):
            def noted(*args, **options):
                result = call(*args, **options)
                self.note()
                return result

            return noted

        with ExitStack() as stack:
            stack.callback(lambda: list(map(os.close, self._open.values())))
            stack.enter_context(patch("os.fsync", sync))
            for owner, name in ((os, "replace"), (os, "rename"), (os, "mkdir"), (Index, "add")):
                stack.enter_context(patch.object(owner, name, noting(getattr(owner, name))))
            stack.enter_context(jobs.reporting(self.note))
            yield
            self.note()


def _restore(path, inode, moment, way, rng):
    """Write out what a cut at this moment leaves of a file or a folder."""
    now, synced, commits, _ = moment
    if inode in commits:
        path.write_bytes(rng.choice(commits[inode]) if way == WAYS[2] else commits[inode][-WAYS.index(way)])
    elif isinstance(new := now.get(inode, synced.get(inode, b"")), dict):
        path.mkdir()
        old = synced.get(inode, {})
        for name in sorted(old | new):
            names = rng.choice((old, new)) if way == WAYS[2] else (old, new)[WAYS.index(way)]
            if name in names:
                _restore(path / name, names[name], moment, way, rng)
    else:
        data = synced.get(inode, b"")
        if way == WAYS[2] and len(new) > len(data):
            data = new[: rng.randrange(len(data), len(new))]
            lost = len(new) - len(data)
            data += rng.choice((b"", bytes(lost), bytes(lost - 1) + b"\n", rng.randbytes(lost - 1) + b"\n"))
        path.write_bytes(data)


def cut(job, inputs, disk, seed, ways=None, skips=lambda _: False):
    """Cut at each moment, in `ways` or else in one at random. Counts "moments", "cuts" and "facts"."""
    jobs.prepare(job, inputs, disk)
    model, rng = Disk(disk), random.Random(seed)
    with model.watching(skips):
        jobs.run(job, inputs, disk)
    whole, counts = jobs.outcome(disk), Counter(moments=len(model.moments))
    for moment in reversed(model.moments):
        for way in ways or [rng.choice(WAYS)]:
            shutil.rmtree(disk)
            _restore(disk, model.top, moment, way, rng)
            try:
                jobs.verify(job, inputs, disk, moment[-1], whole, finished=moment is model.moments[-1])
            except Exception as error:
                error.add_note(f"{job}, seed {seed}, moment {model.moments.index(moment)}: {way}")
                raise
            counts.update(cuts=1, facts=len(moment[-1]))
    return counts
