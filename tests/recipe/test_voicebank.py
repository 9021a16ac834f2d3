"""egs/voicebank on two talkers of buzzes, in the official layout."""

import shutil

import numpy as np

import cr
from cr.dsp.resample import resample
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.systems.twin.dictionary import build_dictionary

TALKERS = ("p232", "p257")


def test_each_talker_is_restored_by_their_own_model(bench, tmp_path):
    rng = np.random.default_rng(0)
    for number, code in enumerate(bench.codes[:6]):
        clean, name = resample(bench.speak(code), 16000, 48000), f"{TALKERS[number % 2]}_00{number}.wav"
        write_audio(tmp_path / "clean_testset_wav" / name, clean, 48000)
        write_audio(tmp_path / "noisy_testset_wav" / name, clean + rng.normal(0, 0.02, len(clean)), 48000)
    recipe, data, exp = (
        bench.copy_recipe("voicebank", bench.folder / "egs/voicebank"),
        tmp_path / "data",
        tmp_path / "exp",
    )
    options = ["--conditions", "demand", "--voicebank", tmp_path, "--test-sentences", 1]
    bench.run(tmp_path, 0, 0, *options, cwd=recipe)

    # Only one of the four models is trained, to save time.
    common = ["--config", exp / ".run/settings.conf", "--nj", 1]
    settings = [*common, *bench.sources, "--seconds", 1]
    bench.call(
        "local/train_talker.sh", *settings, data / "train", "p232", data / "one", exp / "enrol_1min/p232", cwd=recipe
    )
    assert DataDir.load(data / "one").ids == ["p232_002"]
    shutil.copytree(exp / "enrol_1min/p232", exp / "enrol_1min/p257")
    build_dictionary(DataDir.load(data / "train").subset(["p257_001"]), exp / "enrol_1min/p257")
    decode = exp / "enrol_1min/decode_test_demand"
    bench.call(
        "local/enhance_talkers.sh", *common, data / "train", decode.parent, data / "test_demand", decode, cwd=recipe
    )
    bench.call("local/enhance_base.sh", *common, data / "test_demand", exp / "base/decode", cwd=recipe)

    noisy = DataDir.load(data / "test_demand")
    assert noisy.ids == ["p232_004", "p257_005"]
    for key in noisy.ids:
        for out, model in ((decode, decode.parent / key[:4]), (exp / "base/decode", None)):
            np.testing.assert_allclose(
                DataDir.load(out).audio(key)[0], cr.load(model, fall_back=False).enhance(*noisy.audio(key)), atol=1e-4
            )
