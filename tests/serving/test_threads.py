import asyncio
import threading

import pytest

from workplans.serving.threads import Pool


def test_a_pool_answers_each_caller_and_starts_only_the_threads_that_it_needs():
    async def use():
        pool, all_running = Pool("test", 3), threading.Barrier(3, timeout=20)
        one_by_one = {await pool.run(threading.get_ident) for _ in range(5)}
        with pytest.raises(ZeroDivisionError):
            await pool.run(lambda: 1 / 0)
        jobs = [pool.run(lambda n=n: (n, all_running.wait(), threading.get_ident())) for n in range(9)]
        return one_by_one, await asyncio.gather(*jobs)

    one_by_one, together = asyncio.run(use())
    assert len(one_by_one) == 1
    assert [number for number, _, _ in together] == list(range(9))
    assert len({thread for _, _, thread in together}) == 3


def test_a_job_whose_caller_has_left_is_not_begun():
    async def use():
        pool, go_on, done = Pool("test", 1), threading.Event(), []
        running = asyncio.ensure_future(pool.run(go_on.wait))
        queued = asyncio.ensure_future(pool.run(lambda: done.append("queued")))
        await asyncio.sleep(0)
        running.cancel(), queued.cancel()
        go_on.set()
        await pool.run(lambda: done.append("later"))
        return done

    assert asyncio.run(use()) == ["later"]
