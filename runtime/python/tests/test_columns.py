"""`run_columns`."""

import numpy
import pandas
import pytest
import snet


def same(table, **expected):
    assert list(table) == list(expected)
    for name, column in expected.items():
        assert numpy.ma.getmaskarray(table[name]).tolist() == numpy.ma.getmaskarray(column).tolist()
        assert (table[name].tolist(), table[name].dtype) == (column.tolist(), column.dtype)


@pytest.fixture(scope="module")
def arithmetic():
    return snet.compile(source="tag double y; tag long z; net top connect [{<x>, <y>} -> {<x>, <y = y / 2>, <z = x>}];")


@pytest.mark.parametrize("rows", [0, 1, 600_001])
@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "u8", "f4"])
def test_tags_of_any_type(arithmetic, rows, dtype):
    x = (numpy.arange(2 * rows) % 100).astype(dtype)[::2]
    same(arithmetic.run_columns({"X": x, "y": x}), x=x.astype("i4"), y=x.astype("f8") / 2, z=x.astype("i8"))


def test_the_output_may_be_longer_or_shorter():
    net = snet.compile(source="net top connect [{<x>} -> if <x < 0> then else {<x>}; {<x>}; {<x>}];")
    x = numpy.arange(-5, 300_000, dtype="i4")
    same(net.run_columns({"x": x}), x=x[5:].repeat(3))
    same(net.run_columns({"x": -x - 4}), x=numpy.array([1, 0], "i4").repeat(3))


def test_a_label_that_some_results_lack_is_masked():
    net = snet.compile(source="net top connect [{<x>} -> if <x < 2> then {<a = x>} else {<b = x>}] || [{} -> {}];")
    table = net.run_columns({"x": numpy.ma.masked_equal([0, 1, 2, 9], 9)})
    column = numpy.arange(4, dtype="i4")
    same(table, a=numpy.ma.masked_array(column, [0, 0, 1, 1]), b=numpy.ma.masked_array(column, [1, 1, 0, 1]))


def test_a_data_frame_with_text_and_further_columns():
    def shout(city):
        return {"city": city.upper()}

    net = snet.compile(source="net top { box shout((city) -> (city)); } connect shout;", boxes=[shout])
    frame = pandas.DataFrame({"City": ["a", "b"], "w": numpy.float32([1, 2]), "k": pandas.array([1, None], "Int64")})
    table = net.run_columns(frame)
    assert {name: it.tolist() for name, it in table.items()} == {"city": ["A", "B"], "w": [1, 2], "k": [1, None]}
    assert table["w"].dtype == numpy.float32


def test_bad_tables_are_refused(arithmetic):
    with pytest.raises(snet.Fault, match="cannot hold 2147483648"):
        arithmetic.run_columns({"x": numpy.arange(2**31 - 5000, 2**31 + 1), "y": numpy.zeros(5001)})
    with pytest.raises(snet.Fault, match="without <y>"):
        arithmetic.run_columns({"x": [1]})
    with pytest.raises(ValueError, match="one length"):
        arithmetic.run_columns({"x": [1], "y": [1, 2]})
    with pytest.raises(TypeError, match="a dict of arrays"):
        arithmetic.run_columns([1])


def test_lists_keep_their_objects_and_namesakes_their_columns():
    def square(v):
        return [{"x": v * v}, {"<x>": 1}]

    net = snet.compile(source="net top { box square((v) -> (x) | (<x>)); } connect square;", boxes=[square])
    table = net.run_columns({"v": [10**10]})
    assert {name: it.tolist() for name, it in table.items()} == {"x": [10**20, None], "<x>": [None, 1]}


def test_a_written_tag_replaces_an_inherited_column_of_its_name():
    net = snet.compile(source="net top connect [{<x>} -> if <x != 0> then {<y = 2 * x>} else {}];")
    assert list(net.run([{"x": 1, "y": 9}])) == [{"y": 2}]
    assert net.run_columns({"x": [0, 1], "y": [9.5, 9.5]})["y"].tolist() == [9.5, 2]
