"""Draw the README's picture, from one generated scene."""

from pathlib import Path

from matplotlib.figure import Figure

import harness
from harness.core.image import Photo
from harness.core.pictures import edge_picture, region_picture

DETECTORS = {"Sobel in RGB": {}, "Sobel, lifted angle": {"distance": "angle_lifted"}}
SEGMENTERS = {
    "k-means in RGB": {},
    "Agglomerative in Luv": {
        "algorithm": "agglomerative",
        "space": "luv_ntsc",
        "threshold": 0.47,
        "colour": 0.4,
    },
}

scene = harness.staged_scene((0, 8), width=480, height=360, shadows=0.92)
rgb, truth = scene.pixels, scene.truths[0].labels

panels = {"A generated photo": rgb}
for title, cell in DETECTORS.items():
    model = harness.sweep(rgb, truth, full_output=True, **cell).model()
    panels[f"{title}: Pratt {model.score:.2f}"] = edge_picture(model.predict(rgb))
panels["Its true regions"] = region_picture(Photo(rgb), truth)
for title, cell in SEGMENTERS.items():
    labels = harness.segment(rgb, **cell)
    ari = harness.region_scores(labels, truth).ari
    panels[f"{title}: ARI {ari:.2f}"] = region_picture(Photo(rgb), labels)

figure = Figure(figsize=(9, 5), layout="constrained")
for axes, title in zip(figure.subplots(2, 3).flat, panels, strict=True):
    axes.imshow(panels[title])
    axes.set(title=title, xticks=[], yticks=[])
figure.savefig(Path(__file__).parents[1] / "docs/comparison.png", dpi=110)
