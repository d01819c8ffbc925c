"""The definitions in plain float64 NumPy: slow, obvious, and sharing no code with the package."""

import numpy as np
from scipy import ndimage
from skimage import color

NTSC = np.array([[0.607, 0.174, 0.200], [0.299, 0.587, 0.114], [0, 0.066, 1.116]])
YC1C2 = np.array(
    [[1 / 3, 1 / 3, 1 / 3], [1, -0.5, -0.5], [0, -(3**0.5) / 2, 3**0.5 / 2]]
)


def over(a, b, otherwise=0.0):
    return np.where(b != 0, a / np.where(b != 0, b, 1), otherwise)


def total(x):
    return x.sum(-1, keepdims=True)


def norm(x):
    return np.linalg.norm(x, axis=-1)


def lab_ntsc(rgb):
    t = rgb @ NTSC.T / NTSC.sum(1)
    x, y, z = np.moveaxis(
        np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16 / 116), -1, 0
    )
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1)


def luv_ntsc(rgb):
    def chromaticity(xyz):
        return over(xyz[..., :2] * [4, 9], total(xyz * [1, 15, 3]))

    light = lab_ntsc(rgb)[..., :1]
    return np.concatenate(
        [light, 13 * light * (chromaticity(rgb @ NTSC.T) - chromaticity(NTSC.sum(1)))],
        -1,
    )


def l1l2l3(rgb, power=2):
    parts = abs(rgb[..., [0, 0, 1]] - rgb[..., [1, 2, 2]]) ** power
    return over(parts, total(parts))


def hsi(rgb):
    r, g, b = np.moveaxis(rgb, -1, 0)
    theta = np.arccos(
        over(2 * r - g - b, 2 * np.sqrt((r - g) ** 2 + (r - b) * (g - b)), 1).clip(
            -1, 1
        )
    )
    saturation = 1 - over(3 * rgb.min(-1), rgb.sum(-1), 1)
    return np.stack(
        [np.where(b > g, 2 * np.pi - theta, theta), saturation, rgb.mean(-1)], -1
    )


def linear(rgb):
    return np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def oklab(rgb):
    cones = [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
    axes = [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
    return np.cbrt(linear(rgb) @ np.transpose(cones)) @ np.transpose(axes)


def _indices(c):
    r, g, b = np.moveaxis(c, -1, 0)
    red, green, blue = np.moveaxis(SPACES["nrgb"](c), -1, 0)
    floored = np.moveaxis(np.maximum(c, 1 / 255), -1, 0)
    return {
        "exg": 2 * green - red - blue,
        "exr": 1.4 * red - green,
        "exgr": 3 * green - 2.4 * red - blue,
        "ngrdi": (g - r) / np.maximum(g + r, 1e-12),
        "gli": (2 * g - r - b) / np.maximum(2 * g + r + b, 1e-12),
        "cive": 255 * c @ [0.441, -0.811, 0.385] + 18.78745,
        "veg": floored[1] / (floored[0] ** 0.667 * floored[2] ** 0.333),
    }


def cmyk(c):
    black = 1 - c.max(axis=-1, keepdims=True)
    return np.concatenate([(1 - c - black) / np.maximum(1 - black, 1e-12), black], -1)


SPACES = {
    **{
        name: lambda c, name=name: _indices(c)[name][..., None]
        for name in ("exg", "exr", "exgr", "ngrdi", "gli", "cive", "veg")
    },
    "cmyk": cmyk,
    "optical_density": lambda c: -np.log10(np.maximum(c, 1 / 255)),
    "hed": color.rgb2hed,
    "rgb": lambda x: x,
    "gray": lambda x: x @ NTSC[1:2].T,
    "cmy": lambda x: 1 - x,
    "nrgb": lambda x: over(x, total(x), 1 / 3),
    "l1l2l3": l1l2l3,
    "h1h2h3": lambda x: x - x[..., [1, 2, 0]],
    "c1c2c3": lambda x: np.where(
        total(x) > 0,
        np.arctan2(x, np.maximum(x[..., [1, 2, 0]], x[..., [2, 0, 1]])),
        np.pi / 4,
    ),
    "hsi": hsi,
    "hsv": lambda x: color.rgb2hsv(x) * [2 * np.pi, 1, 1],
    "yiq": color.rgb2yiq,
    "yuv": color.rgb2yuv,
    "ycbcr": color.rgb2ypbpr,
    "yc1c2": lambda x: x @ YC1C2.T,
    "apq": lambda x: (
        x
        @ np.transpose(
            [[0.887, 0.461, 0.0009], [-0.46, 0.88, 0.01], [0.004, -0.01, 0.99]]
        )
    ),
    "ohta": lambda x: (
        x @ np.transpose([[1 / 3, 1 / 3, 1 / 3], [0.5, 0, -0.5], [-0.25, 0.5, -0.25]])
    ),
    "linear_rgb": linear,
    "xyz": color.rgb2xyz,
    "lab": color.rgb2lab,
    "luv": color.rgb2luv,
    "ab": lambda x: color.rgb2lab(x)[..., 1:] * (np.ptp(x, axis=-1, keepdims=True) > 0),
    "uv": lambda x: color.rgb2luv(x)[..., 1:] * (np.ptp(x, axis=-1, keepdims=True) > 0),
    "xyz_ntsc": lambda x: x @ NTSC.T,
    "lab_ntsc": lab_ntsc,
    "luv_ntsc": luv_ntsc,
    "oklab": oklab,
}


def euclidean(a, b):
    return norm(a - b)


def angle(a, b):
    return over(norm(np.cross(a, b)), norm(a) * norm(b))


def cos(a, b):
    return over((a * b).sum(-1), norm(a) * norm(b), 1).clip(-1, 1)


def intensity(x):
    return x.mean(-1)


def saturation(x):
    return norm(x @ YC1C2[1:].T)


def rho(a, b, of, offset, slope):
    return np.sqrt(
        np.prod([1 / (1 + np.exp(-slope * (of(x) - offset))) for x in (a, b)], axis=0)
    )


def mix(of):
    def distance(a, b, offset=0.85, slope=1):
        weight = rho(a, b, of, offset, slope)
        return weight * angle(a, b) + (1 - weight) * euclidean(a, b) / 3**0.5

    return distance


def mix_product(a, b, offset=0.85, slope=1):
    weight = rho(a, b, intensity, offset, slope)
    return 1 - (1 - angle(a, b)).clip(0) ** weight * (
        1 - euclidean(a, b) / 3**0.5
    ).clip(0) ** (1 - weight)


def ray(a, b):
    off_ray = over(norm(np.cross(a, b)), np.hypot(norm(a), norm(b)))
    return (0.9 * off_ray + 0.1 * euclidean(a, b)) / np.sqrt(
        intensity(a + b) / 2 + 0.05
    )


def along(step, direction):
    return over(abs((step * direction).sum(-1)), norm(direction))


DISTANCES = {
    "angle_lifted": lambda a, b: angle(a + 0.15, b + 0.15),
    "ray": ray,
    "quasi_shadow": lambda a, b: np.sqrt(
        (euclidean(a, b) ** 2 - along(a - b, a + b) ** 2).clip(0)
    ),
    "quasi_hue": lambda a, b: along(a - b, np.cross(a + b, np.ones(3))),
    "euclidean": euclidean,
    "angle": angle,
    "angle_signed": lambda a, b: np.where(cos(a, b) >= 0, angle(a, b), 2 - angle(a, b)),
    "angle_radians": lambda a, b: np.arccos(cos(a, b)),
    "cosine": lambda a, b: 1 - cos(a, b),
    "mix_intensity": mix(intensity),
    "mix_saturation": mix(saturation),
    "mix_product": mix_product,
    "manhattan": lambda a, b: abs(a - b).sum(-1),
    "minkowski": lambda a, b, p=3: (abs(a - b) ** p).sum(-1) ** (1 / p),
    "canberra": lambda a, b: over(abs(a - b), abs(a) + abs(b)).sum(-1),
    "czekanowski": lambda a, b: (
        1 - over(2 * np.minimum(a, b).sum(-1), (a + b).sum(-1), 1)
    ),
}


def smoothed(pixels, size=3):
    """The mean of uint8 pixels, from exact sums."""
    return ndimage.correlate(
        pixels.astype(np.int64), np.ones((size, size, 1), np.int64), mode="nearest"
    ) / (255 * size**2)


def neighbours(image, radius=1):
    padded = np.pad(image, ((radius, radius), (radius, radius), (0, 0)), mode="edge")
    return lambda y, x: padded[
        radius + y : radius + y + image.shape[0],
        radius + x : radius + x + image.shape[1],
    ]


def operator(name, image, d):
    p = neighbours(image)
    if name == "roberts":
        return np.maximum(d(p(0, 0), p(1, 1)), d(p(0, 1), p(1, 0)))
    if name == "vector_gradient":
        return np.max(
            [d(p(0, 0), p(y, x)) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x],
            axis=0,
        )
    if name == "difference_vector":
        return np.max(
            [d(p(y, x), p(-y, -x)) for y, x in ((0, 1), (1, 0), (1, 1), (1, -1))],
            axis=0,
        )
    weights = {-1: 1, 0: {"sobel": 2, "prewitt": 1}[name], 1: 1}
    gx = sum(w * d(p(k, -1), p(k, 1)) for k, w in weights.items())
    gy = sum(w * d(p(-1, k), p(1, k)) for k, w in weights.items())
    return np.hypot(gx, gy)


def pratt(found, truth, alpha):
    if not truth.any():
        return float(not found.any())
    distance = ndimage.distance_transform_edt(~truth)
    return (1 / (1 + alpha * distance[found] ** 2)).sum() / max(
        found.sum(), truth.sum()
    )


def pratt_curve(strength, truths, alpha):
    levels = np.rint(255 * over(strength.astype(float), np.float64(strength.max())))
    return np.array(
        [
            np.mean([pratt(levels >= t, truth, alpha) for truth in truths])
            for t in range(1, 256)
        ]
    )


def gabor_masks(bank):
    """(filters, 32, 32) complex: waves under a Gaussian, less enough of it for a mean of 0."""
    (y, x), masks = np.mgrid[-16:16, -16:16], []
    for cycles in (2, 4) if bank == "small" else (2, 4, 8, 12):
        bell = np.exp(-0.5 * (x * x + y * y) / min(0.56 * 32 / cycles, 32 / 6) ** 2)
        for turn in np.radians((0, 90) if bank == "small" else (0, 45, 90, 135)):
            wave = np.exp(
                2j * np.pi * cycles / 32 * (x * np.cos(turn) + y * np.sin(turn))
            )
            masks.append(bell / bell.sum() * (wave - np.average(wave, weights=bell)))
    return np.array(masks)
