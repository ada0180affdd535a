"""Sweeps NVLink's buffer under an all-reduce, and plots the knee. It needs pandas and Matplotlib.

python3 buffer_knee.py knee.png
"""

import argparse

from matplotlib.figure import Figure

import icsim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="buffer_knee.png")
    picture = parser.parse_args().picture

    scenario = {
        "platform": "hgx_h100",
        "stack": "ideal",
        "workload": {"kind": "collective", "op": "all_reduce", "size": "80MiB"},
    }
    result = icsim.sweep(scenario, vary={"platform.link_types.nvlink.buffer": "1KB..16KB+1KB"})
    runs = result.runs()
    knee = result["knees"][0]

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(runs["buffer_bytes"] / 1e3, runs["efficiency"] * 100, "o", label="simulated")
    axes.plot(runs["buffer_bytes"] / 1e3, runs["formula_efficiency"] * 100, label="min(1, buffer / BDP)")
    axes.axvline(knee["knee_bytes"] / 1e3, color="grey", linestyle="--", label="knee")
    axes.set(xlabel="Buffer of one NVLink (KB)", ylabel="Efficiency (%)", ylim=(0, 105))
    axes.legend()
    figure.savefig(picture)
    print(f"The knee is at {knee['knee_bytes']} B and the BDP is {knee['bdp_bytes']} B. Wrote {picture}.")


if __name__ == "__main__":
    main()
