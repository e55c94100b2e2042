"""The error of a renderer's shots, and the time that it needs to reach an error."""

from dataclasses import dataclass

import numpy as np
from job import Array, Shot

DARK = 0.01  # Added to the squared reference, so that black does not dominate relative errors.
OUTLIERS = 0.001  # The share of pixels that the trimmed error leaves out.


@dataclass
class Score:
    seconds: float
    samples: float
    errors: tuple[float, float]  # Relative MSE of all pixels, and without the outliers.
    mean: float  # Of the image, over the reference's.
    median: float  # Of each pixel's brightness over the reference's.


def score(shots: list[Shot], reference: list[Array]) -> Score:
    """If the reference has two halves, its noise cancels in the product of the differences."""
    first, second = reference[0].astype(float), reference[-1].astype(float)
    whole, images = (first + second) / 2, np.array([shot.pixels for shot in shots])
    errors = ((images - first) * (images - second) / (whole**2 + DARK)).mean(axis=3).ravel()
    calm = errors[np.abs(errors) <= np.quantile(np.abs(errors), 1 - OUTLIERS)]
    lit = whole.sum(axis=2) > 0
    median = np.median(images.sum(axis=3)[:, lit] / whole.sum(axis=2)[lit])
    mean = images.mean(dtype=float) / whole.mean()
    seconds, samples = np.mean([(shot.seconds, shot.samples) for shot in shots], axis=0)
    return Score(seconds, samples, (errors.mean(), calm.mean()), mean, float(median))


def seconds_to_reach(ladder: list[Score], error: float, kind: int) -> float | None:
    """Interpolates between renders of rising samples, of which the last has reached the error.

    The last crossing counts, since a short render may have missed the fireflies by luck.
    Returns None if even the first render is better.
    """
    worse = [place for place, rung in enumerate(ladder) if rung.errors[kind] > error]
    if not worse:
        return None
    before, after = ladder[worse[-1]], ladder[worse[-1] + 1]
    if after.errors[kind] <= 0:  # It is lost in the reference's noise.
        return after.seconds
    errors, seconds = np.log([(rung.errors[kind], rung.seconds) for rung in (after, before)]).T
    return float(np.exp(np.interp(np.log(error), errors, seconds)))


def lead(own: list[Score], other: list[Score], kind: int, only_noise: bool) -> str:
    """How many times sooner `own` is at the larger of the two final errors.

    Both have reached that error, so nothing is extrapolated: bias falls more slowly than 1 / time.
    The exception is a lone render whose error is only noise.
    """
    ours, theirs = own[-1], other[-1]
    if ours.errors[kind] <= theirs.errors[kind]:
        seconds = seconds_to_reach(own, theirs.errors[kind], kind)
        sign, ratio = "" if seconds else ">", theirs.seconds / (seconds or own[0].seconds)
    elif only_noise and len(other) == 1:
        sign, ratio = "", theirs.seconds * theirs.errors[kind] / ours.errors[kind] / ours.seconds
    else:
        seconds = seconds_to_reach(other, ours.errors[kind], kind)
        sign, ratio = "" if seconds else "<", (seconds or other[0].seconds) / ours.seconds
    return f"{sign}{ratio:.2f}"
