"""Opening a user's file within stated limits, and saying clearly why one cannot be read."""

import gzip
import io
import logging
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

from polbias_tui.errors import PolbiasError
from polbias_tui.text import printable

if sys.version_info >= (3, 14):  # Inspect compresses its ZIP files with Zstandard
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MB = 10**6
MAX_UNPACKED = 4_000 * MB  # one file's text, as it lies or unzipped
MAX_WORKBOOK = 1_000 * MB  # unzipped; its texts are held in memory
MAX_RECORD = 100 * MB  # one line, cell or conversation
MAX_DEPTH = 100  # levels of JSON

ShareReadCallback = Callable[[float], None]  # takes the share of a file that has been read
Notice = Callable[[str], None]  # takes a sentence for the user on what was read, or left out
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".xz": lzma.open, ".gz": gzip.open}
_DAMAGE = (BadZipFile, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, ZstdError, EOFError)


def ignore(_: object) -> None:
    """Do nothing. This is the default callback, for callers that show no progress or notices."""


def logged(sentence: str) -> None:
    """Log a notice as a warning, for callers with no place of their own to show one.

    Python prints it on standard error.
    """
    logging.getLogger("polbias").warning(printable(sentence))


def scaled_to_whole(
    report_share_read: ShareReadCallback, before: int, size: int, total: int
) -> ShareReadCallback:
    """Return a callback for one file among several, which reports how much of them all has been read."""
    return lambda share: report_share_read((before + share * size) / max(total, 1))


def suffix(path: Path) -> str:
    """The ending that names the format: `.csv` for `answers.CSV.xz`."""
    return _unpacked(path).suffix.lower()


def stem(path: Path) -> str:
    """Return a file's name without its format and compression: `answers` for `answers.csv.xz`."""
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    """Return the path without an ending that names a compression, such as `.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


def require_within(size: int, limit: int, what: object) -> None:
    """Refuse a file, line or record whose size is over its limit. `what` names it in the error."""
    if size > limit:
        raise PolbiasError(f"{what} is over the limit of {limit // MB:,} MB. Split it into smaller files.")


@dataclass
class _Metered(io.RawIOBase):
    """Tells `count` how many bytes have passed."""

    stream: IO[bytes]
    count: Callable[[int], None]
    passed: int = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer from the stream, and report the bytes so far for progress and size limits."""
        chunk = self.stream.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self.passed += len(chunk)
        self.count(self.passed)
        return len(chunk)


def _decoded(stream: IO[bytes], count: Callable[[int], None]) -> IO[str]:
    """Read a stream as UTF-8 text, and tell `count` how many bytes have been read so far."""
    return io.TextIOWrapper(io.BufferedReader(_Metered(stream, count)), encoding="utf-8-sig", newline="")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to read this file into an error that names the cause and the remedy."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise PolbiasError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx)."
        ) from error
    except (*_DAMAGE, NotImplementedError) as error:
        raise PolbiasError(
            f"{path} is damaged, or is not what its ending says ({error}). Save or download it again."
        ) from error
    except OSError as error:
        raise PolbiasError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def open_text(path: Path, report_share_read: ShareReadCallback = ignore) -> Iterator[IO[str]]:
    """Open a plain, xz or gzip file as UTF-8 text, reporting progress and refusing one that is too large."""
    with explained(path), path.open("rb") as raw:
        size = path.stat().st_size
        require_within(size, MAX_UNPACKED, path)

        def count(passed: int) -> None:
            """Stop a file that unpacks to more than the limit, and report how much of it has been read."""
            require_within(passed, MAX_UNPACKED, f"{path}, unpacked,")
            report_share_read(raw.tell() / max(size, 1))

        decompress = _DECOMPRESSORS.get(path.suffix.lower())
        yield _decoded(decompress(raw) if decompress else raw, count)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a ZIP archive, with a clear error if it is compressed again, damaged or has a password."""
    if _unpacked(path) != path:
        raise PolbiasError(
            f"Cannot read {path}: only text files are read as .gz or .xz. "
            f"Unpack it, and give {_unpacked(path).name}."
        )
    with explained(path), zipfile.ZipFile(path) as archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise PolbiasError(f"{path} has a password. Unzip it, and import the files inside.")
        yield archive


@contextmanager
def open_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, report_share_read: ShareReadCallback
) -> Iterator[IO[str]]:
    """Open one file of a ZIP archive as UTF-8 text, and report how much of it has been read.

    The library stops at the size that the archive states, so the caller need only check that size.
    """
    with archive.open(member) as stream:
        yield _decoded(stream, lambda passed: report_share_read(passed / max(member.file_size, 1)))


def lines(text: IO[str], place: object) -> Iterator[str]:
    """Yield a text's lines, and refuse one that is over the limit before it fills the memory."""
    while line := text.readline(MAX_RECORD + 1):
        require_within(len(line), MAX_RECORD, f"A line of {place}")
        yield line
