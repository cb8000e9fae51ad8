"""Our prediction against Samsung's real partitioner."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("release", "seeds"), [("1.4", range(30)), ("1.5", range(30, 40))])
def test_partitions_and_cpu_operators_are_the_real_ones(call, tmp_path, release, seeds):
    # packaging/test-env puts the older release beside the environment's own.
    older = [str(Path(sys.prefix, "executorch-1.4"))] if release == "1.4" else []
    subprocess.run(
        [sys.executable, Path(__file__).with_name("samsung.py"), tmp_path, str(seeds.start), str(seeds.stop)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(older)},
        check=True,
    )
    predicted, real = {}, {}
    for seed in seeds:
        real[seed] = json.loads((tmp_path / f"{seed}.json").read_text())
        assert real[seed].pop("version").startswith(release)
        done = call(
            "check", tmp_path / f"{seed}.pt2", "--target", "enn", "--executorch", release, "--json", code=None
        )
        predicted[seed] = {key: json.loads(done.stdout)[key] for key in real[seed]}
    assert predicted == real
    assert len({each["partitions"] for each in real.values()}) > 3, "the models are too much alike"
