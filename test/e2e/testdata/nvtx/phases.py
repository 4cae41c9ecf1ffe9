"""Annotates in each way that the nvtx package has, on threads and in a forked child."""
import multiprocessing
import threading

import nvtx


@nvtx.annotate(domain="model")
def step():
    nvtx.mark("loss", domain="model", payload=0.5)


def fail():
    with nvtx.annotate("fails"):
        raise ValueError


with nvtx.annotate("träin", category="phase", payload=3):
    for _ in range(3):
        step()

try:
    fail()
except ValueError:
    pass

request = nvtx.start_range("request")
ender = threading.Thread(target=nvtx.end_range, args=(request,))
ender.start()
ender.join()

child = multiprocessing.get_context("fork").Process(target=step)
child.start()
child.join()
