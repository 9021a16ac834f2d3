import numpy as np
import soundfile

from cr.io.audio import read_audio


def test_the_binaural_script_gives_the_mean_the_beam_and_their_restorations(bench, work):
    (work / "exp/.run/rirs").write_text("")  # the bench's room is mono, so two ears are simulated
    options = "--work-dir", work, "--nj", 1, "--conditions", "ears_directional", "--metrics", "estoi"
    bench.call("local/run_binaural.sh", *options)

    name = f"wav/s1_{bench.codes[0]}.wav"
    ears = soundfile.read(work / "data/test_ears_directional" / name)[0]
    systems = "beamformer", "twin_mean", "twin"
    outputs = [read_audio(work / "exp" / system / "decode_test_ears_directional" / name)[0] for system in systems]
    assert ears.shape[1] == 2 and {len(output) for output in outputs} == {len(ears)}
    assert not np.array_equal(outputs[0], outputs[1]) and not np.array_equal(outputs[0], outputs[2])
    results = (work / "exp/RESULTS.md").read_text()
    assert all(f"| {system} |" in results for system in ("input", *systems))
