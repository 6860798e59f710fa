"""The shapes that are timed."""

import math
import random
from dataclasses import dataclass, replace

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Shape:
    """One pooling layer. Averages leave the padding out of their count."""

    name: str
    op: str
    batch: int
    channels: int
    input: Axes
    kernel: Axes
    stride: Axes
    dilation: Axes
    pad_begin: Axes
    pad_end: Axes
    adaptive: Axes = ()

    @property
    def rank(self) -> int:
        return len(self.input)

    @property
    def extent(self) -> Axes:
        return tuple(d * (k - 1) + 1 for k, d in zip(self.kernel, self.dilation, strict=True))

    @property
    def output(self) -> Axes:
        axes = zip(self.input, self.pad_begin, self.pad_end, self.extent, self.stride, strict=True)
        return self.adaptive or tuple((n + begin + end - extent) // s + 1 for n, begin, end, extent, s in axes)

    @property
    def sliding(self) -> bool:
        """Whether `kernel` and `stride` describe the windows: an adaptive shape's may differ in length."""
        return all(n % m == 0 for n, m in zip(self.input, self.adaptive, strict=False))

    @property
    def dilated(self) -> bool:
        return max(self.dilation) > 1

    @property
    def padded(self) -> bool:
        return any(self.pad_begin + self.pad_end)

    def with_same_pads(self) -> "Shape":
        """As many outputs, with the pads where the flat functions put them."""
        axes = zip(self.input, self.output, self.extent, self.stride, strict=True)
        totals = [max((m - 1) * s + extent - n, 0) for n, m, extent, s in axes]
        return replace(self, pad_begin=tuple(t // 2 for t in totals), pad_end=tuple(t - t // 2 for t in totals))

    def as_image(self) -> "Shape":
        """A signal as an image of one row, for the functions that take no single axis."""
        if self.rank > 1:
            return self
        ones = ((1, *axes) for axes in (self.input, self.kernel, self.stride, self.dilation))
        pads = ((0, *axes) for axes in (self.pad_begin, self.pad_end))
        image = Shape(self.name, self.op, self.batch, self.channels, *ones, *pads)
        return replace(image, adaptive=self.adaptive and (1, *self.adaptive))


def parse(line: str) -> Shape:
    """Reads `[NAME] max|avg BATCH CHANNELS INPUT OPTION...`.

    An option is a letter and one number, or one for each axis (`3x5`): k the kernel, s the stride (else the kernel),
    p the pads, e the pads at the end if they differ, d the dilation, a the output of an adaptive window.
    """
    words = line.split()
    name = " ".join(words) if words[0] in ("max", "avg") else words.pop(0)
    op, batch, channels, sizes, *rest = words
    lengths = tuple(map(int, sizes.split("x")))
    options = {word[0]: tuple(map(int, word[1:].split("x"))) for word in rest}
    given = {letter: axes * len(lengths) if len(axes) == 1 else axes for letter, axes in options.items()}
    kernel = given.get("k") or tuple(-(-n // m) for n, m in zip(lengths, given["a"], strict=True))
    pads, dilation = given.get("p", (0,) * len(lengths)), given.get("d", (1,) * len(lengths))
    window = kernel, given.get("s", kernel), dilation, pads, given.get("e", pads), given.get("a", ())
    return Shape(name, op, int(batch), int(channels), lengths, *window)


def parse_all(table: str) -> list[Shape]:
    return [parse(line) for line in table.strip().splitlines()]


# Layers of well-known networks, and image and signal work.
WORKLOADS = parse_all("""
    resnet_stem          max  1   64 112x112   k3 s2 p1
    resnet_stem_b32      max 32   64 112x112   k3 s2 p1
    vgg_pool4            max  1  512 28x28     k2
    alexnet_pool1        max  1   96 55x55     k3 s2
    googlenet_3a         max  1  192 28x28     k3 s1 p1
    yolo_sppf            max  1  256 20x20     k5 s1 p2
    yolo_spp13           max  1  512 19x19     k13 s1 p6
    keypoint_nms         max  1    1 480x640   k9 s1 p4
    lenet_b64            max 64    6 28x28     k2
    tiny                 max  1    8 8x8       k2
    inception_avg        avg  1  288 35x35     k3 s1 p1
    densenet_transition  avg  1  128 56x56     k2
    resnet_global        avg  8 2048 7x7       k7 s1
    rgb_halve            avg  1    3 1080x1920 k2
    ssim_box             avg  1    3 256x256   k11 s1
    c3d_pool2            max  1  128 16x56x56  k2
    i3d_mixed            max  1  192 16x28x28  k3 s1 p1
    unet3d_avg           avg  1   32 32x32x32  k2
    audio_pool           max  8   64 4000      k4
    moving_max           max  1    1 200000    k101 s1 p50
""")

# Made up, to fall between the kernels.
ODD_SHAPES = parse_all("""
    max   1   2 301x203  k3 s2 p1
    avg   2   5 97x131   k3
    max   1   7 111x89   k5 s3 p2
    max   3  12 45x61    k2x3 s1x2
    avg   1  17 73x73    k7x1 s1 p3x0
    max   1  24 57x83    k1x7 s1x3 p0x3
    avg   4  33 29x31    k5 s2 p2
    max   1  40 67x67    k4 s3 p1
    max   1   3 499x701  k4
    avg   1   1 999x1001 k8
    max   1   4 200x300  k2 s5
    avg   1  10 120x120  k21 s4 p10
    max  16 100 5x5      k3 s1 p1
    avg  32  70 4x4      k2
    max   8 300 7x7      k3 s2 p1
    max   4 250 13x13    a1
    avg   1   3 300x400  a1
    avg   2  96 23x37    a7
    max   1  20 50x70    a6x9
    max   1  32 65x65    k3 s1 p1 d2
    max   2   3 150x150  k3 s2 d3
    avg   1   6 21x33x35 k3 s2 p1
    max   2   9 8x40x40  k1x3x3 s1x2x2 p0x1x1
    avg   4   2 48001    k400 s160
    max  16  13 1001     k3 s2 p1
    avg   1   1 300001   k5 s3
""")


def random_shapes(seed: int, count: int) -> list[Shape]:
    """Shapes of 10 thousand to 2 million values. Each one's name is what `parse` needs to make it again."""
    rng = random.Random(seed)

    def spread(low: float, high: float) -> int:
        return round(low * (high / low) ** rng.random())

    def draw() -> Shape:
        rank = rng.choice([1, 2, 2, 2, 3])
        sizes = [spread(4, (200_000, 1000, 64)[rank - 1]) for _ in range(rank)]
        kernels = [rng.randint(1, 5) if rng.random() < 0.8 else spread(6, (500, 30, 8)[rank - 1]) for _ in sizes]
        if rng.random() < 0.6:
            kernels = [max(kernels[0], 2)] * rank
        strides = [rng.choice([1, 1, 2, 2, 3, 4, 5])] * rank if rng.random() < 0.7 else kernels
        options = {"k": kernels, "s": strides, "p": [k // 2 for k in kernels] if rng.random() < 0.5 else [0]}
        if rng.random() < 0.1:
            options["d"] = [rng.randint(2, 3)]
        if rng.random() < 0.12:
            options = {"a": [min(*sizes, rng.choice([1, 1, 2, 3, 7]))]}
        channels = spread(1, 40) if rng.random() < 0.7 else spread(41, 600)
        words = [letter + "x".join(map(str, axes)) for letter, axes in {"": sizes, **options}.items()]
        return parse(f"{rng.choice(['max', 'avg'])} {spread(1, 16)} {channels} {' '.join(words)}")

    shapes: list[Shape] = []
    while len(shapes) < count:
        shape = draw()
        fits = all(extent <= n for extent, n in zip(shape.extent, shape.input, strict=True))
        if fits and 1e4 <= shape.batch * shape.channels * math.prod(shape.input) <= 2e6:
            shapes.append(shape)
    return shapes
