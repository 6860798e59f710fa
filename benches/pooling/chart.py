"""The chart of the documentation: the speed-up on each shape, one panel a table."""

from collections.abc import Mapping

import matplotlib.pyplot as plt

from pooling.against_peers import Row


def write_chart(path: str, machine: str, tables: Mapping[str, list[Row]]) -> None:
    names = list(dict.fromkeys(row.shape for rows in tables.values() for row in rows))
    speedups = [row.speedup for rows in tables.values() for row in rows]
    plt.rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "ndpool"})
    size = 1.4 + 1.7 * len(tables), 1.2 + 0.22 * len(names)
    figure, panels = plt.subplots(1, len(tables), figsize=size, sharex=True, sharey=True, squeeze=False)
    for panel, (title, rows) in zip(panels[0], tables.items(), strict=True):
        colours = ["#2a6fb0" if row.speedup >= 1 else "#c8552d" for row in rows]
        places = [names.index(row.shape) for row in rows]
        panel.barh(places, [row.speedup - 1 for row in rows], left=1, color=colours)
        for place, row in zip(places, rows, strict=True):
            panel.text(max(row.speedup, 1) * 1.08, place, f"{row.speedup:.2g}", va="center", fontsize=7)
        panel.set(title=title.replace(", ", ",\n"), xscale="log", xlim=(min(*speedups, 0.8) / 1.1, max(speedups) * 2))
        panel.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        panel.xaxis.set_minor_formatter(lambda *_: "")
        panel.axvline(1, color="black", linewidth=0.8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0][0].set_yticks(range(len(names)), names)
    panels[0][0].set_ylim(len(names) - 0.4, -0.6)
    figure.supxlabel(f"The fastest peer's time over ndpool's, float32 ({machine})", fontsize=9)
    figure.tight_layout()
    figure.savefig(path, metadata={"Date": None})
