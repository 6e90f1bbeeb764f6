import asyncio
import signal

import pytest

from console.cli.signals import stopping_on_signals


def test_a_signal_inside_a_task_cancels_every_task_in_good_order():
    ends = []

    async def work(signalled):
        try:
            if signalled:
                signal.raise_signal(signal.SIGTERM)
            await asyncio.Event().wait()
        except BaseException as error:
            ends.append(type(error))
            raise

    async def both():
        await asyncio.gather(work(False), work(True))

    with pytest.raises(SystemExit) as ended, stopping_on_signals():
        asyncio.run(both())
    assert ended.value.code == 128 + signal.SIGTERM
    assert ends == [asyncio.CancelledError] * 2
