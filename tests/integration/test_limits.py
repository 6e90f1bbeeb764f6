"""Input past a limit is refused by name, within 1 GB of memory."""

import resource
import struct
import zlib

import pytest

from tests.support.running import Command

MB = 2**20
HEAD = b"---\nid: x\n---\n## Prompt\n"
PAST = {
    "a large plan": ("plan", b"[", 2000 * MB),
    "a deep plan": ("plan", b'[{"Plan":' + b'{"Node Type":"Limit","Plans":[' * 100_000, 0),
    "a large profile": ("flame", b"{", 2000 * MB),
    "a deep profile": ("flame", b"f;" * 1_000_000 + b"g 1\n", 0),
    "a large task file": ("check", HEAD, 2000 * MB),
    "a deep task file": ("check", HEAD + b">" * 100_000, 0),
}


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB))

    return Command().run(*arguments, preexec_fn=cap)


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit(tmp_path, name):
    command, start, size = PAST[name]
    with (tmp_path / "input").open("wb") as file:
        file.write(start)
        file.truncate(size or None)
    done = capped(command, tmp_path / "input")
    assert done.returncode == 2
    assert "limit" in done.stderr


@pytest.mark.parametrize(
    ("width", "height", "limit"),
    [(12_000, 12_000, "50,000,000"), (20_000, 20_000, "50,000,000"), (1, 40_000_000, "32,767")],
)
def test_a_picture_past_the_limit(tmp_path, width, height, limit):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((1 + (width + 7) // 8) * height), 1))
    (tmp_path / "results").mkdir()
    picture = b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")
    (tmp_path / "results/flame.png").write_bytes(picture)
    done = capped("verify", "pyspy", "-w", tmp_path)
    assert done.returncode == 1
    assert f"limit of {limit}" in " ".join(done.stdout.split())
