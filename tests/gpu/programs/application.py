"""A program as a user writes one: application.py ENGINE MODE [COUNT].

plain, graph    run inferences, with a pause between them
latency         print the median GPU time of a bare loop, plain and as a CUDA graph
loop            run COUNT inferences with no pause, and print when that began and ended
counted         warm up, and then run one inference between cuProfilerStart and cuProfilerStop
profile         save layerscope.Profiler's times as profile.json
"""

import json
import statistics
import sys
import time

from bare_engine import BareEngine, cuda, elapsed_ms, made

path, mode, count = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 20
engine = BareEngine(path, short_ranges=mode in ("latency", "loop", "counted"))


def serve(launch):
    for _ in range(count):
        launch()
        engine.wait()
        time.sleep(0.002)


def loop():
    for _ in range(count):
        engine.enqueue()
    engine.wait()


def median_ms(launch):
    events = [made("cuEventCreate", 0) for _ in range(count + 1)]
    for _ in range(count // 2):
        launch()
    for event in events:
        launch()
        engine.record(event)
    engine.wait()
    return statistics.median(map(elapsed_ms, events, events[1:]))


if mode == "latency":
    print(json.dumps({"plain": median_ms(engine.enqueue), "graph": median_ms(engine.captured())}))
elif mode == "loop":
    start = time.time()
    loop()
    print(json.dumps([start, time.time()]))
elif mode == "counted":
    loop()
    cuda("cuProfilerStart")
    engine.enqueue()
    engine.wait()
    cuda("cuProfilerStop")
elif mode == "profile":
    import layerscope

    engine.enqueue()
    with layerscope.Profiler(engine.context) as profiler:
        serve(engine.enqueue)
    profiler.save("profile.json")
else:
    serve(engine.captured() if mode == "graph" else engine.enqueue)
