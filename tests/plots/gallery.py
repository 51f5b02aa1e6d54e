"""Charts that between them use every layer and every axis option."""

import numpy as np

from islr_py.results import charts as c

AWKWARD = ["<script>alert(1)</script>", "{{ 7*7 }}", "$a^$ \\frac $", "_hidden", "价格"]


def chart(*layers, title="A chart", x=None, y=None, **options):
    x, y = x or c.Axis("x"), y or c.Axis("y")
    return c.Chart(title, x, y, layers, alt=f"Picture of {title}", **options)


def biplot(labels=50):
    x, y = np.random.default_rng(5).normal(size=(2, labels))
    names = [f"State {chr(65 + i % 26) * (1 + i % 4)}{i}" for i in range(labels)]
    tips = [2, 1.8, 0.5], [0.9, -0.4, -2]
    return chart(
        c.Points(x, y),
        c.Labels(x, y, names, colour="ink", size=0.85),
        c.Segments([0] * 3, [0] * 3, *tips, arrows=True, colour="accent"),
        c.Labels(*tips, ["Murder", "Rape", "UrbanPop"], colour="accent"),
        title="Biplot",
        size=(6, 5),
        equal_scales=True,
    )


def awkward():
    at = np.arange(len(AWKWARD))
    return chart(
        *(c.Points([i], [i], label=name, colour=i) for i, name in enumerate(AWKWARD)),
        c.Labels(at, at, AWKWARD),
        title=AWKWARD[2],
        x=c.Axis.of_levels(AWKWARD[2], AWKWARD),
        y=c.Axis.of_levels(AWKWARD[4], AWKWARD),
        legend_title=AWKWARD[2],
        top=c.Axis(AWKWARD[2], {1: AWKWARD[2]}),
        size=(6, 3.5),
    )


def gallery():
    rng = np.random.default_rng(1)
    x, grid, at = rng.uniform(0, 10, 400), np.linspace(0, 10, 60), np.arange(5)
    y, z = np.sin(x) + rng.normal(0, 0.4, 400), np.add.outer(np.sin(grid), grid / 3)
    names = ["poly(horsepower, 2)1", "weight", "A very long name of a term " * 3, "b", "c"]
    penalty = np.logspace(-3, 3, 60)
    return [
        chart(
            c.Points(x, y),
            c.Guide(),
            c.Trend(x, y, colour="accent"),
            c.Labels(x[:3], y[:3], ["323", "330", "334"], colour="ink"),
            title="Residuals against fitted",
        ),
        chart(
            c.Band(grid, grid**2 * 900, grid**2 * 1100 + 9000, label="95% interval"),
            c.Line(grid, grid**2 * 1000 + 4000, label="Fit"),
            c.Guide(y=1e4, slope=5e3, label="Straight line"),
            c.Rug(x),
        ),
        chart(
            c.Intervals(at, at - 1, at - 2, at + 0.5, horizontal=True),
            c.Guide(x=0),
            y=c.Axis.of_levels("", names, reverse=True),
        ),
        chart(c.Bars(at, (at + 1) * 1e-6), x=c.Axis.of_levels("Term", names)),
        chart(
            c.Boxes([y, y**3, [], [1]]),
            x=c.Axis.of_levels("Education", ["High school", "Some college", "None", "PhD"]),
        ),
        chart(c.Histogram(y, density=True), c.Line(at - 2, at / 10, markers=True)),
        chart(
            *(c.Line(penalty, k / (1 + penalty), label=f"x{k}", colour=k) for k in range(11)),
            x=c.Axis("λ", log=True, reverse=True),
            top=c.Axis("Non-zero coefficients", {p: str(60 - i) for i, p in enumerate(penalty)}),
            legend_title="Predictor",
        ),
        chart(c.Surface(grid, grid, z, label="Wage"), c.Contour(grid, grid, z, [1, 99])),
        chart(
            c.Regions(grid, grid, np.floor(z)),
            c.Points(x[:20], x[20:40], marker="ring", label="No"),
            c.Points(x[40:60], x[60:80], marker="triangle", label="Yes", colour=1),
            equal_scales=True,
        ),
        chart(
            c.Line(19000 + grid * 90, np.exp(grid / 4), dash="dashed"),
            x=c.Axis("Day", dates=True),
            y=c.Axis("Price", log=True),
        ),
        chart(
            c.Segments([0, 0], [1, 1], [-1, 1], [0, 0], colour="muted"),
            c.Labels([0], [1], ["Years < 4.5"], "centre", boxed=True, colour="ink"),
            c.Labels([-1, 1], [0, 0], ["5.11\nn = 90", "6.35"], "below", colour="ink"),
            x=c.Axis(hidden=True),
            y=c.Axis(hidden=True),
        ),
        chart(c.Bars(at[:3], [3, 1, 2], horizontal=True), y=c.Axis("k", integers=True)),
        biplot(),
        awkward(),
    ]
