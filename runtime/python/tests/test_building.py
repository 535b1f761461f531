"""`compile`, its cache, `snetc run`, and the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import snet

DOCS = Path(__file__).parents[3] / "docs"
NET = "net top { box f((<n>, <k>) -> (<m>)); } connect f;"


@pytest.mark.parametrize(
    ("source", "boxes", "message"),
    [
        ("net top connect g;", {}, "source.snet:1:17"),
        (NET, {}, "(?s)`f`.*a box in Python"),
        (NET, {"f": lambda k, other: None}, "its function takes"),
        (NET, {"f": lambda n: None}, r"box `f` takes \(n, k\), but its function takes \(n\)"),
    ],
)
def test_a_mistake_is_a_compile_error(source, boxes, message):
    with pytest.raises(snet.CompileError, match=message):
        snet.compile(source=source, boxes=boxes)


def test_a_box_may_be_named_like_a_function_of_c():
    net = snet.compile(source=NET.replace(" f", " free"), boxes={"free": lambda K, n: {"m": n - K}})
    assert list(net.run([{"n": 3, "k": 1}])) == [{"m": 2}]


def test_the_cache_follows_the_contents_of_every_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.snet").write_text(NET)
    Path("f.c").write_text(
        '#include <C4SNet.h>\n#include "the step.h"\n'
        "void *f(void *hnd, int n, int k) { C4SNetOut(hnd, 1, n + k + STEP); return hnd; }"
    )
    builds, original = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *words, **more: builds.append(1) or original(*words, **more))
    for step, count in (1, 1), (1, 1), (2, 2):
        Path("the step.h").write_text(f"#define STEP {step}\n")
        assert list(snet.compile("net.snet", Path("f.c")).run([{"n": 0, "k": 0}])) == [{"m": step}]
        assert len(builds) == count


def shell(command, folder):
    path = os.pathsep.join(
        [str(Path(os.environ["SNETC"]).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    settings = os.environ | {"PATH": path}
    return subprocess.run(command, shell=True, cwd=folder, env=settings, capture_output=True, text=True, check=False)


def test_snetc_runs_python_boxes_beside_c_boxes(tmp_path):
    (tmp_path / "n.snet").write_text("net n { box p((w) -> (w, <n>)); box c((<n>) -> (<n>)); } connect p .. c;")
    (tmp_path / "c.c").write_text("#include <C4SNet.h>\nvoid *c(void *h, int n) { C4SNetOut(h, 1, -n); return h; }")
    (tmp_path / "p.py").write_text("def p(w):\n    return {'w': w.upper(), 'n': 6 // len(w)}\n")
    done = shell("""printf '{w="ab"}\n{w=""}' | snetc run n.snet p.py c.c -- --to json""", tmp_path)
    assert (done.returncode, done.stdout) == (1, '{"<n>":-3,"w":"AB"}\n')
    assert "box `p` failed" in done.stderr and 'p.py", line 2' in done.stderr
    assert "go with `snetc run`" in shell("snetc n.snet p.py c.c", tmp_path).stderr
    assert "`--check-boxes`" in shell("snetc run n.snet p.py c.c --check-boxes", tmp_path).stderr


def test_the_tutorial(tmp_path):
    done = shell(f"python '{Path(__file__).with_name('tutorial.py')}' '{DOCS / 'guide/python.md'}'", tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_image_example(tmp_path):
    folder = shutil.copytree(DOCS / "examples/images", tmp_path / "images")
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", (folder / "README.md").read_text(), re.MULTILINE)
    assert steps
    for command, shown in steps:
        done = shell(command, folder)
        assert (done.stdout, done.stderr) == (shown, "")
