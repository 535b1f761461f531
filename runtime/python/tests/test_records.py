"""Keys, values, boxes and faults."""

import collections
import decimal
import doctest
import itertools
import threading

import pytest
import snet

ONE = "net top { box f((<n>) -> (<m>) | (<m>, note) | (<#done>)); } connect f;"


def run(function, records, **settings):
    return list(snet.compile(source=ONE, boxes={"f": function}).run(records, **settings))


def numbers(count):
    return ({"n": n} for n in range(count))


def test_the_example_in_the_docstring():
    assert doctest.testmod(snet) == (0, 3)


def test_a_box_returns_a_dict_or_yields_dicts_or_returns_none():
    def several(n):
        yield {"note": [n], "m": n}
        yield {"done": 1, "m": None}

    assert run(lambda n: {"m": n + 1} if n else None, numbers(3)) == [{"m": 2}, {"m": 3}]
    assert run(several, numbers(1)) == [{"m": 0, "note": [0]}, {"done": 1}]
    assert run(lambda n: [{"m": 1}, collections.UserDict(m=2)], numbers(1)) == [{"m": 1}, {"m": 2}]


def test_results_keep_their_order_on_many_workers():
    assert run(lambda n: {"m": -n}, numbers(20_000), workers=5) == [{"m": -n} for n in range(20_000)]


def test_keys_bind_in_any_spelling_and_others_are_inherited():
    net = snet.compile(source="tag double unit_price; net top connect [{<unit_price>} -> {<unit_price>}] | [{} -> {}];")
    other = object()
    records = [{"Unit Price": 2, "Other": other, "<k>": 2**40}, {"<unit_price>": 0.5}]
    assert list(net.run(records)) == [{"unit_price": 2.0, "Other": other, "<k>": 2**40}, {"unit_price": 0.5}]
    assert repr(list(net.run([{"<w>": -0.0}]))) == "[{'<w>': -0.0}]"
    assert list(net.run([{"unit_price": None, "f": None}])) == [{"f": None}]


def test_a_tag_and_a_field_may_share_a_name():
    net = snet.compile(source="net top connect [{x, <x>} -> {x, <x = x + 1>}];")
    assert list(net.run([{"x": "a", "<x>": 1}])) == [{"x": "a", "<x>": 2}]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"n": "5"}, "input record 2: `<n>`: a tag takes a number, not a `str`"),
        ({"n": 2**31}, "that takes a `tag long`"),
        ({"n": 2**64}, "not an integer of 64 bits"),
        ({"n": decimal.Decimal(2**53 + 1)}, "a double cannot hold"),
        ({"n": 0.5}, "that takes a `tag double`"),
        ({"n": 1, "N": 2}, "both mean `n`"),
        ({1: 1}, "a key must be a str"),
        ((1,), "a record must be a dict, not a `tuple`"),
        ({"x": 1}, "lacks <n>"),
    ],
)
def test_bad_input_is_a_fault_after_the_results_before_it(record, message):
    results = snet.compile(source=ONE, boxes={"f": lambda n: {"m": n}}).run([{"n": 7.0}, record])
    assert next(results) == {"m": 7}
    with pytest.raises(snet.Fault, match=message):
        next(results)
    assert list(results) == []


@pytest.mark.parametrize(
    ("result", "message"),
    [({"x": 1}, r"the keys \(x\) are not those of one of its outputs, \(<m>\) \|"), (5, "not a `int`"), ("m", "`str`")],
)
def test_a_wrong_output_is_a_fault(result, message):
    with pytest.raises(snet.Fault, match=message):
        run(lambda n: result, numbers(1))


def test_an_exception_is_the_cause_of_the_fault():
    def divide(n):
        return {"m": 6 // (3 - n)}

    with pytest.raises(snet.Fault, match=r"box `f` failed for the record \{<n=3>\}: ZeroDivisionError") as caught:
        run(divide, ({"n": n} for n in itertools.count()))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_an_exception_of_the_input_comes_as_it_is_and_releases_no_state():
    def broken():
        yield {"n": 1}
        raise KeyError("input")

    net = snet.compile(source="net top connect [{<n>, <s>} -> {<s = s + n>}] fold {<s = 0>};")
    assert list(net.run(numbers(5))) == [{"s": 10}]
    with pytest.raises(KeyError, match="input"):
        next(net.run(broken()))


def test_a_result_comes_while_the_input_blocks():
    answered = threading.Event()

    def conversation():
        yield {"n": 1}
        answered.wait()
        yield {"n": 2}

    results = snet.compile(source=ONE, boxes={"f": lambda n: {"m": n}}).run(conversation())
    assert next(results) == {"m": 1}
    answered.set()
    assert list(results) == [{"m": 2}]


def test_calls_that_release_the_lock_overlap():
    barrier = threading.Barrier(3, timeout=60)
    assert len(run(lambda n: {"m": barrier.wait()}, numbers(3), workers=3)) == 3


def test_parameters_and_their_makers():
    source = """param <k>; param style; box load((style) -> (table)); param table = load;
                net top { box f((<n>, <k>, table) -> (<m>)); } connect f;"""
    calls = []

    def load(style):
        calls.append(style)
        return {"table": {1: style["one"]}}

    net = snet.compile(source=source, boxes={"load": load, "f": lambda table, n, k: {"m": table[n] * k}})
    assert list(net.run([{"n": 1}] * 2, params={"k": 3, "style": {"one": 5}})) == [{"m": 15}] * 2
    assert len(calls) == 1
    with pytest.raises(snet.Fault, match="`<k>` has no value"):
        net.run(params={"style": {}})
    with pytest.raises(snet.Fault, match="no parameter `kk`"):
        net.run(params={"kk": 1})
    with pytest.raises(snet.Fault) as caught:
        net.run(params={"k": 1, "style": {}})
    assert isinstance(caught.value.__cause__, KeyError)
