"""Values between Python and C."""

import array

import numpy
import pytest
import snet

# Not every network uses both boxes.
pytestmark = pytest.mark.filterwarnings("ignore:warning.unused")

BOXES = """
#include <C4SNet.h>
void *c(void *hnd, c4snet_data_t *v) {
    C4SNetOut(hnd, 1, v, v ? (int)C4SNetGetType(v) : -1, v ? (int)C4SNetRank(v) : -1, (long)C4SNetGetData(v));
    return hnd;
}
"""
DECLARATIONS = "tag long at; box c((v) -> (v, <code>, <rank>, <at>)); box p((v) -> (v));"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    boxes = tmp_path_factory.mktemp("fields") / "boxes.c"
    boxes.write_text(BOXES)
    return lambda net, **python: snet.compile(boxes, source=f"{DECLARATIONS} net top connect {net};", boxes=python)


def through(net, value):
    [result] = net.run([{"v": value}])
    return result


@pytest.mark.parametrize("value", ["grüß", "", "\udcff", b"\xff\0", b"", 5, 2**40, 0.5, None, numpy.float32(0.25)])
def test_a_value_comes_back_from_c_as_it_went(build, value):
    back = through(build("c"), value)["v"]
    assert (back, type(back)) == (value, type(value))


@pytest.mark.parametrize("dtype", "bBhHiIlLfdg")
@pytest.mark.parametrize("shape", [(1,), (0,), (2, 3), (2, 0, 1)])
def test_an_array_keeps_its_type_and_shape(build, dtype, shape):
    value = numpy.arange(numpy.prod(shape)).astype(dtype).reshape(shape)
    result = through(build("c"), value.T)
    numpy.testing.assert_array_equal(result["v"], value.T, strict=True)
    assert (result["rank"], result["at"]) == (len(shape), result["v"].ctypes.data)


def test_lists_and_other_buffers_become_arrays(build):
    for value, dtype in [([1, 2], "i"), ((1, 2**40), "l"), ([1, 0.5], "d"), (array.array("h", [1, 2]), "h")]:
        numpy.testing.assert_array_equal(through(build("c"), value)["v"], numpy.array(value, dtype), strict=True)


def test_memory_that_is_already_a_field_is_not_copied(build):
    net, image = build("c .. p .. c", p=lambda v: {"v": v}), snet.empty((4, 5), numpy.uint8)
    image[:] = 7
    assert through(net, image)["at"] == image.ctypes.data
    frozen = image[:]
    frozen.flags.writeable = False
    for view in frozen, image[1:], image[:2], image.reshape(5, 4), image.view(numpy.int8), image[::-1]:
        result = through(net, view)
        assert result["at"] != image.ctypes.data
        numpy.testing.assert_array_equal(result["v"], view, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        {},
        ["a"],
        [2**63 + 1],
        numpy.broadcast_to(0.0, (10**6, 10**6)),
        numpy.ones(2, complex),
        numpy.ones(2, ">i4"),
        numpy.ma.masked_all(2),
    ],
)
def test_what_c_cannot_read_is_refused(build, value):
    with pytest.raises(snet.Fault, match="input record 1: `v`: "):
        through(build("c"), value)


def test_an_object_stays_itself_where_only_python_sees_it(build):
    seen, made, given = [], numpy.ones(3), {"a": 1}

    def box(v):
        seen.append(v)
        return {"v": 1 if v is made else made}

    source = (
        f"{DECLARATIONS} box q((v) -> (v)); net top connect p .. [{{v}} -> {{w = v}}] .. [{{w}} -> {{v = w}}] .. q;"
    )
    assert list(snet.compile(source=source, boxes={"p": box, "q": box}).run([{"v": given}])) == [{"v": 1}]
    assert seen[0] is given and seen[1] is made
    assert through(build("p .. c", p=lambda v: {"v": v["a"]}), given)["v"] == 1


def test_compiled_code_reads_strings_that_come_by_any_way():
    def split(n):
        return {"word": "ab"[n % 2] * 20}

    source = """net top { box split((<n>) -> (word)); } connect split .. [{word} -> {key = word}]
                .. ([{<c>} -> {<c = c + 1>}] fold {<c = 0>}) ! key .. [{key} -> if <key == "b"> then {<b>} else {key}];"""
    results = snet.compile(source=source, boxes=[split]).run({"n": n} for n in range(5))
    assert list(results) == [{"key": "a" * 20, "c": 3}, {"key": "b" * 20, "c": 2}]


def test_a_declared_field_is_converted():
    net = snet.compile(source="field double[] v; net top connect [{v} -> {v}];")
    numpy.testing.assert_array_equal(through(net, numpy.eye(2, dtype=int))["v"], numpy.eye(2), strict=True)
    with pytest.raises(snet.Fault, match="is declared as"):
        through(net, "text")
