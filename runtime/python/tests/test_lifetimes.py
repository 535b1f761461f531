"""Memory, early ends, and the interpreter's own events."""

import gc
import itertools
import sys
import sysconfig
import threading
import time
import weakref

import pytest
import snet

RELAY = "net top { box f((v) -> (v)); } connect f .. f;"
PRELUDE = f"""
        import gc, itertools, os, signal, sys, threading, time, numpy, snet
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it as ignored.
        def relay(f): return snet.compile(source={RELAY!r}, boxes={{"f": f}})
        endless = ({{"v": n}} for n in itertools.count())
"""


class Thing:
    pass


def relay(function=lambda v: {"v": v}):
    return snet.compile(source=RELAY, boxes={"f": function})


def eventually(condition):
    """Collects garbage until the condition holds. If it never does, the fixture `no_deadlock` ends the run."""
    while not condition():
        gc.collect()
        time.sleep(0.01)
    return True


def test_importing_the_package_does_not_enable_the_gil():
    assert getattr(sys, "_is_gil_enabled", lambda: True)() != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_an_object_is_released_with_its_last_record():
    alive, go_on = weakref.WeakSet(), threading.Event()

    def things():
        alive.add(thing := Thing())
        yield {"v": thing}
        del thing
        go_on.wait()

    results = relay().run(things())
    assert isinstance(next(results)["v"], Thing)
    threading.Thread(target=lambda: eventually(lambda: not alive) and go_on.set()).start()
    assert list(results) == []


@pytest.mark.parametrize("is_input", [True, False])
def test_an_unread_run_stops_taking_input_and_making_output(is_input):
    counter, made = itertools.count(), [0]

    def endless(*_):
        while True:
            made[0] = next(counter)
            yield {"v": bytes(100_000)}

    with relay().run(endless(), workers=2) if is_input else relay(endless).run([{"v": 0}], workers=2) as results:
        next(results)
        before = None
        while before != made[0] and made[0] < 2000:
            before = made[0]
            time.sleep(0.5)
        assert made[0] < 2000


def test_a_million_records_leak_nothing(script):
    done = script(f"""{PRELUDE}
        class Thing:
            alive = set()
            def __init__(self): self.alive.add(id(self))
            def __del__(self): self.alive.remove(id(self))
        def box(v, data, n):
            if n == -1: raise ValueError(v)
            if n == -2: os.kill(os.getpid(), signal.SIGINT)
            return {{"v": Thing(), "data": data}}
        source = "field double[] data; net top {{ box f((v, data, <n>) -> (v, data)); }} connect f;"
        net, data = snet.compile(source=source, boxes={{"f": box}}), numpy.ones(16)
        def records(last):
            for n in range(10_000) if last == 0 else itertools.count():
                yield {{"v": Thing(), "data": data, "n": last if n == 9999 else n, "other": data}}
        # If this loop stood directly in the `try`, CPython 3.14 could raise KeyboardInterrupt past the handler.
        def read(last):
            for count, _ in enumerate(net.run(records(last), workers=2)):
                if last == 1 and count == 9999: break
        def round():
            ends = []
            for last in 0, -1, -2, 1:
                try:
                    read(last)
                except (snet.Fault, KeyboardInterrupt) as error:
                    ends.append(type(error))
            assert ends == [snet.Fault, KeyboardInterrupt], ends
        def settle():
            while Thing.alive or threading.active_count() > 1:
                gc.collect()
                time.sleep(0.01)
            return int(open("/proc/self/statm").read().split()[1]) * 4096, sys.getrefcount(data)
        for _ in range(3): round()
        before = settle()
        for _ in range(25): round()
        after = settle()
        assert after[0] - before[0] < 20_000_000 and after[1] == before[1], (before, after)
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_box_may_import_collect_garbage_and_run_networks():
    inner = relay()

    def box(v):
        import colorsys

        cycle = [inner.run({"v": n} for n in itertools.count())]
        cycle.append(cycle)
        value = next(cycle[0])["v"]
        del cycle
        gc.collect()
        return {"v": v + value + colorsys.rgb_to_hsv(0, 0, 0)[0]}

    assert [it["v"] for it in relay(box).run({"v": n} for n in range(6))] == list(range(6))


def test_the_garbage_collector_may_drop_a_run_within_its_own_box():
    called, dropped, collected = threading.Event(), threading.Event(), threading.Event()

    def box(v):
        called.set()
        dropped.wait()
        gc.collect()
        collected.set()

    cycle = [relay(box).run([{"v": 0}])]
    cycle.append(cycle)
    gone = weakref.ref(cycle[0])
    called.wait()
    del cycle
    dropped.set()
    collected.wait()
    assert eventually(lambda: gone() is None)


@pytest.mark.parametrize(
    "body", ["return {'v': v}", "time.sleep(1000)", "while True: v += 1", "while 1: yield {'v': v}"]
)
def test_the_interpreter_may_exit_in_the_middle_of_a_run(script, body):
    done = script(f"""{PRELUDE}
        called = threading.Event()
        def box(v):
            called.set()
            {body}
        results = relay(box).run(endless)
        called.wait()
        sys.exit(7)
    """)
    assert (done.returncode, done.stderr) == (7, "")


def test_ctrl_c_ends_a_wait_for_a_box_that_never_returns(script):
    done = script(f"""{PRELUDE}
        def box(v):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(1000)
        list(relay(box).run([{{"v": 0}}]))
    """)
    assert done.returncode == -2 and done.stderr.endswith("KeyboardInterrupt\n")


def test_a_forked_child_finds_the_run_failed_and_can_start_its_own(script):
    done = script(f"""{PRELUDE}
        net = relay(lambda v: {{"v": v}})
        results = net.run(endless)
        for n in range(10):
            assert next(results) == {{"v": n}}
            if (child := os.fork()) == 0:
                try:
                    next(results)
                except snet.Fault as fault:
                    assert "parent process" in str(fault)
                    sys.exit(sum(it["v"] for it in net.run({{"v": 1}} for _ in range(2000))) - 1993)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_run_after_the_interpreter_has_begun_to_exit_is_a_fault(script):
    done = script(f"""
        import atexit
        atexit.register(lambda: list(net.run([{{"v": 0}}])))
        {PRELUDE}
        net = relay(lambda v: {{"v": v}})
    """)
    assert "the interpreter is exiting" in done.stderr or "at interpreter shutdown" in done.stderr


def test_ctrl_c_ends_a_wait_for_a_maker(script):
    done = script(f"""{PRELUDE}
        def load():
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(1000)
        source = "box load(-> (<k>)); param <k> = load; net top connect [{{<n>}} -> {{<n = k>}}];"
        snet.compile(source=source, boxes=[load]).run()
    """)
    assert done.returncode == -2 and done.stderr.endswith("KeyboardInterrupt\n")
