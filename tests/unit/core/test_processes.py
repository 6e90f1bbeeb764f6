import asyncio
import subprocess

import psutil

from recipes.core.system.files import load_state, save_state
from recipes.core.system.processes import Processes


def alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


async def test_cancelling_stops_a_grandchild_that_detached(processes):
    said = asyncio.Queue()
    script = "(setsid sleep 600 & echo $!); sleep 600"
    running = asyncio.create_task(processes.run(["sh", "-c", script], on_line=said.put_nowait))
    grandchild = psutil.Process(int(await said.get()))
    running.cancel()
    await asyncio.wait([running])
    assert not alive(grandchild)


def test_leftovers_are_stopped_but_not_a_stranger_with_their_pid(tmp_path):
    ledger = tmp_path / "ledger.json"
    leftover = Processes(ledger).start("sleeper", ["sleep", "600"])
    with subprocess.Popen(["sleep", "600"]) as stranger:
        try:
            families = load_state(ledger)["families"]
            reused = families[0] | {"name": "gone", "mark": "gone", "pid": stranger.pid, "born": 1}
            save_state(ledger, {"families": [*families, reused]})
            assert Processes(ledger).stop_leftovers() == ["sleeper"]
            assert not leftover.alive
            assert stranger.poll() is None
        finally:
            stranger.kill()


async def test_a_line_of_any_length_is_read(processes):
    done = await processes.run(["sh", "-c", "head -c 300000 /dev/zero | tr '\\0' x; exit 3"])
    assert (done.status, done.output) == (3, "x" * 300_000)
