"""Compares `explain` with ExecuTorch's Inspector, on 100 runs of a Llama. Exits with 1 on a miss.

"$(packaging/test-env torch-2.15)" tests/benchmarks/costs.py build/bin/passlens-cli [FOLDER]

It needs `transformers` and a build with the tests. FOLDER keeps the files, which take minutes to make.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["EXECUTORCH_BUILDING_WHEEL"] = "1"

LEAST_NODES, RUNS = 2000, 100
LEAST_RATIO, MOST_MIB, MOST_LENS_MS = 100, 150, 50


def make(folder):
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower
    from executorch.runtime import Runtime
    from transformers import LlamaConfig, LlamaForCausalLM

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            sizes = {"vocab_size": 2000, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 30}
            self.llama = LlamaForCausalLM(LlamaConfig(**sizes, num_attention_heads=4, num_key_value_heads=2))

        def forward(self, tokens):
            return self.llama(tokens, use_cache=False).logits

    torch.manual_seed(0)
    tokens = torch.randint(2000, (1, 16))
    program = torch.export.export(Logits().eval(), (tokens,))
    assert len(program.graph.nodes) >= LEAST_NODES, len(program.graph.nodes)
    edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()], generate_etrecord=True)
    built = edge.to_executorch()
    built.save(str(folder / "llama.pte"))
    built.get_etrecord().save(str(folder / "llama.etrecord"))
    loaded = Runtime.get().load_program(folder / "llama.pte", enable_etdump=True, debug_buffer_size=0)
    method = loaded.load_method("forward")
    for _ in range(RUNS):
        method.execute([tokens])
    loaded.write_etdump_result_to_file(str(folder / "llama.etdp"), str(folder / "debug.bin"))


def inspect(folder):
    """Prints the processor time of Inspector's table, with its import left out."""
    from executorch.devtools import Inspector

    def spent():
        return time.process_time() + sum(os.times()[2:4])  # it runs flatc

    start = spent()
    Inspector(etdump_path=str(folder / "llama.etdp"), etrecord=str(folder / "llama.etrecord")).to_dataframe()
    print(spent() - start)


def measured(*command):
    """The output, the processor time and the peak MiB."""
    with tempfile.TemporaryFile() as output:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        assert status == 0, command
        output.seek(0)
        return output.read().decode(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(cli, folder):
    files = [folder / name for name in ("llama.pte", "llama.etrecord", "llama.etdp")]
    if not all(file.exists() for file in files):
        subprocess.run([sys.executable, __file__, "make", folder], check=True)
    ours = [measured(cli, "explain", *files, "--json") for _ in range(5)]
    assert json.loads(ours[0][0])["time"]["runs"] == RUNS
    seconds, mebibytes = statistics.median(each[1] for each in ours), max(each[2] for each in ours)
    output, _, their_mebibytes = measured(sys.executable, "-Wignore", __file__, "inspect", folder)
    theirs = float(output.split()[-1])
    print(f"explain:   {seconds:.2f} s, {mebibytes:.0f} MiB (the limit is {MOST_MIB})")
    print(f"Inspector: {theirs:.1f} s, {their_mebibytes:.0f} MiB")
    print(f"explain is {theirs / seconds:.0f} times as fast (the goal is {LEAST_RATIO})")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    changes = json.loads(measured(Path(cli).parents[1] / "tests/bench_window", *files)[0])["lens"]
    lens = statistics.quantiles(changes, n=20)[-1]
    print(f"A change of lens takes {lens:.0f} ms at the 95th percentile (the limit is {MOST_LENS_MS})")
    return theirs / seconds >= LEAST_RATIO and mebibytes < MOST_MIB and lens < MOST_LENS_MS


if __name__ == "__main__":
    if step := {"make": make, "inspect": inspect}.get(sys.argv[1]):
        step(Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(not compare(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch)))
