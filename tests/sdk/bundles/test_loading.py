"""Opening bundles. `format-1.zip` is a tiny one that every later release must still open."""

import json
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful import BundleError, Detector, HeedfulError, InputError, bundle
from heedful.bundle import Bundle, seal
from heedful.manifest import Manifest
from heedful.runtimes import open_runtime

SAMPLE = Path(__file__).with_name("format-1.zip")
RUNTIMES = {"onnx": "encoder.onnx", "executorch": "encoder.pte"}
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(SAMPLE, tmp_path / "bundle")
    return tmp_path / "bundle"


@pytest.fixture(params=RUNTIMES)
def runtime(request):
    if request.param == "executorch":
        pytest.importorskip("executorch", reason="it comes with the export extra")
    return request.param


def reseal(folder, **changes):
    seal(folder, replace(Manifest.read(folder), **changes))


def zipped(folder, prefixes, extra=()):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for name in (prefix + path.name for prefix in prefixes for path in folder.iterdir()):
            archive.writestr(name, (folder / name.replace("\\", "/").split("/")[-1]).read_bytes())
        for name in extra:
            archive.writestr(name, "something else")
    return folder.with_suffix(".zip")


def test_the_stored_bundle_gives_the_scores_that_float32_gave(runtime):
    result = Detector.load(SAMPLE, runtime=runtime).conversation("sam").received("See you soon!")
    assert result.signals["threat"] == pytest.approx(0.609, abs=0.01)
    assert result.risks["grooming"] == pytest.approx(0.355, abs=0.01)


@pytest.mark.parametrize("prefix", ["", "my bundle/", "windows\\", "../../", "/"])
def test_a_zip_opens_however_it_was_made_and_stays_in_its_folder(folder, prefix):
    opened = Bundle(zipped(folder, [prefix], ["__MACOSX/._manifest.json", "other/vocab.txt"]))
    assert opened.path("vocab.txt").read_bytes() == (folder / "vocab.txt").read_bytes()
    assert {p.name for p in opened.folder.iterdir()} == {p.name for p in folder.iterdir()}
    unpacked = opened.folder
    del opened
    assert not unpacked.exists()


@pytest.mark.parametrize("prefixes", [[], ["old/", "new/"]])
def test_a_zip_must_hold_exactly_one_bundle(folder, prefixes):
    with pytest.raises(BundleError, match=f"holds {len(prefixes)} bundles"):
        Bundle(zipped(folder, prefixes))


def test_a_zip_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(bundle, "MAX_UNZIPPED", 1000)
    with pytest.raises(BundleError, match="unpacks to over"):
        Bundle(SAMPLE)


@pytest.mark.parametrize("name", ["vocab.txt", "spelling.json", "heads.npz", "encoder.onnx"])
def test_a_damaged_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-1])
    with pytest.raises(BundleError, match=f"{name} is damaged"):
        Detector.load(folder)
    reseal(folder)
    (folder / name).unlink()
    with pytest.raises(BundleError, match=f"has no {name}"):
        Detector.load(folder)


@pytest.mark.parametrize("name", ["vocab.txt", "spelling.json", "heads.npz", *RUNTIMES.values()])
def test_rubbish_with_the_right_hash_is_a_bundle_error(folder, name):
    (folder / name).write_bytes(b"rubbish" * 50)
    reseal(folder)
    with pytest.raises(BundleError):
        Detector.load(folder, runtime="executorch" if name == "encoder.pte" else "onnx")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", [{}, "1", 1j, np.nan, 1e38, 1e300])
def test_heads_that_are_pickled_or_hold_no_usable_number_are_refused(folder, weight):
    np.savez(folder / "heads.npz", abuse=np.array([weight]))
    reseal(folder)
    with pytest.raises(BundleError, match=r"heads\.npz is damaged"):
        Detector.load(folder)


def test_warm_up_rows_are_hashed_once_for_all_heads(monkeypatch):
    opened, hashed, sha256 = Bundle(), [], bundle.sha256
    monkeypatch.setattr(bundle, "sha256", lambda path: hashed.append(path.name) or sha256(path))
    with np.load(opened.folder / "warmup.npz") as stored:
        for head in ("abuse", "threat", "grooming"):
            expected = stored[f"{head}.features"], stored[f"{head}.labels"]
            np.testing.assert_equal(opened.warmup(head), expected)
    assert hashed == ["warmup.npz"]


def test_a_threshold_without_a_head_is_refused_at_load_and_not_at_each_message(folder):
    reseal(folder, thresholds={"balanced": {"spam": 0.5}})
    with pytest.raises(BundleError, match="threshold for a head"):
        Detector.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "manifest.json").write_text('{"format": 2, "unheard of": true}')
    with pytest.raises(BundleError, match=r"format 2.*upgrade heedful"):
        Detector.load(folder)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("factor", [-1, 0, 2, np.nan, 1e30, 1e300, np.inf])
def test_an_encoder_that_misses_the_known_answer_is_refused(folder, runtime, factor):
    reseal(folder, probe_features=[factor * x for x in Manifest.read(folder).probe_features])
    with pytest.raises(BundleError, match="known-answer"):
        Detector.load(folder, runtime=runtime)


def test_the_default_runtime_is_one_that_the_bundle_has(folder):
    pytest.importorskip("executorch", reason="it comes with the export extra")
    assert type(open_runtime(Bundle(folder))).__name__ == "OnnxRuntime"
    (folder / "encoder.onnx").unlink()
    reseal(folder)
    assert type(open_runtime(Bundle(folder))).__name__ == "ExecuTorchRuntime"
    with pytest.raises(BundleError, match="--runtime onnx"):
        open_runtime(Bundle(folder), "onnx")


def test_a_missing_or_unknown_runtime_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "heedful.runtimes.executorch", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(BundleError, match=r"needs torch.*pip install '\.\[export\]'"):
        open_runtime(Bundle(SAMPLE), "executorch")
    with pytest.raises(InputError, match="onnx or executorch"):
        open_runtime(Bundle(SAMPLE), "tflite")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=150)
@given(field=st.sampled_from(list(Manifest.__dataclass_fields__)), value=JSON)
def test_any_manifest_works_or_is_refused_in_words(field, value):
    folder = (opened := Bundle(SAMPLE)).folder
    fields = json.loads((folder / "manifest.json").read_bytes()) | {field: value}
    (opened.folder / "manifest.json").write_text(json.dumps(fields))
    try:
        risks = Detector.load(folder).conversation("sam").received("hello").risks
    except HeedfulError:
        return
    assert all(0 <= risk <= 1 for risk in risks.values())


@settings(max_examples=150)
@given(back=st.integers(1, 600) | st.integers(1, 20_000), byte=st.integers(0, 255))
def test_a_zip_with_any_byte_changed_is_intact_or_refused(tmp_path_factory, back, byte):
    data, path = bytearray(SAMPLE.read_bytes()), tmp_path_factory.getbasetemp() / "changed.zip"
    data[-back] = byte
    path.write_bytes(data)
    try:
        heads = Bundle(path).heads()
    except BundleError:
        return
    np.testing.assert_equal(heads, Bundle(SAMPLE).heads())
