"""Draw docs/speed.svg from the README's table: `python benchmarks/chart.py`."""

import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

ROOT = Path(__file__).parent.parent
ROW = re.compile(r"^\| (.+) \| [\d.]+ \| ([\d.]+)x ([^,|]+?) *[,|]", re.MULTILINE)


def main() -> None:
    jobs, ratios, peers = zip(*ROW.findall((ROOT / "README.md").read_text("utf-8")), strict=True)
    figure = Figure((7.5, 0.6 + 0.32 * len(jobs)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(jobs, list(map(float, ratios)), color="#2a6f97")
    axes.bar_label(bars, list(map("{}x {}".format, ratios, peers)), padding=4)
    axes.set(xlabel="Times as fast as the peer, on 2 cores")
    axes.margins(x=0.3)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastsem"}):
        figure.savefig(ROOT / "docs" / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
