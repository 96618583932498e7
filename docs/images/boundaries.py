"""Make boundaries.png, beside this script."""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import labelings as lb

HERE = Path(__file__).resolve().parent

iris = lb.read(HERE.parent.parent / "examples" / "iris.csv", label="species")
neuron = lb.Neuron(iris.X[:, :2])
figure = Figure(figsize=(9, 4.2), layout="constrained")
for ax, method in zip(
    figure.subplots(1, 2, sharey=True), ["exact", "scaled-gaussian"], strict=True
):
    draws = neuron.sample(100, method=method, rng=0)
    lb.plots.boundaries(draws, y=iris.y, columns=["sepal length, cm", "sepal width, cm"], ax=ax)
    ax.label_outer()
figure.axes[0].get_legend().remove()

figure.savefig(HERE / "boundaries.png", dpi=150)
with Image.open(HERE / "boundaries.png") as image:  # a palette keeps the file small
    image.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
        HERE / "boundaries.png", optimize=True
    )
