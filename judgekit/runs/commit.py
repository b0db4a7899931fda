"""Changes all of a run's files or none, and lets only one writer at them.

The store, labels and edited checklists live in the folder too, so it can't be swapped for another. New files are
written to a staging folder inside it. Renaming that folder is the commit. After it the files are moved into place,
which whoever next opens the run will finish if the writer didn't.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from judgekit.errors import InputError, StorageError

MANIFEST = "run.json"
_STAGED, _COMMITTED = ".staged", ".committed"
_REMOVAL = ".remove"
"""Ends the name of an empty file in the commit, which stands for a file that the new run doesn't have."""


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path} can't be written: {error.strerror or error}.") from None


@contextmanager
def only_writer(out: Path, lock_file: Path) -> Iterator[None]:
    """The system releases the lock when its holder dies, so a killed run blocks nobody."""
    lock = FileLock(lock_file, timeout=0, thread_local=False)
    with _explaining(out):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is writing to {out}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def committing(folder: Path, replaced: tuple[str, ...]) -> Iterator[Path]:
    """Gives a folder to write the new files in. Of the `replaced` files, those not written there are removed."""
    staged = folder / _STAGED
    with _explaining(folder):
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        try:
            yield staged
            for name in replaced:
                if not (staged / name).exists():
                    (staged / f"{name}{_REMOVAL}").touch()
            staged.rename(folder / _COMMITTED)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
    finish_commit(folder)


def finish_commit(folder: Path) -> None:
    """Each step can be repeated, so this may itself be interrupted."""
    committed = folder / _COMMITTED
    if not committed.is_dir():
        return
    with _explaining(folder), FileLock(folder / f"{_COMMITTED}.lock"):
        if not committed.is_dir():  # another process finished it meanwhile
            return
        for file in sorted(committed.iterdir(), key=lambda file: file.name == MANIFEST):
            if file.suffix == _REMOVAL:
                (folder / file.stem).unlink(missing_ok=True)
                file.unlink()
            else:
                file.replace(folder / file.name)
        committed.rmdir()
