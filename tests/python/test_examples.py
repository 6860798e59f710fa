"""The programs of examples_c/, as `make examples` built them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(os.environ["EXAMPLES"])

# Two rows of five: one block of four columns, and one that the edge cuts short. The first value is a line feed.
GREY = bytes([10, 20, 30, 40, 50, 60, 70, 80, 90, 100])


class Examples(unittest.TestCase):
    def pool_image(self, contents):
        """The exit code, the error message, and the files written."""
        with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory() as outputs:
            image = Path(inputs, "a picture")
            image.write_bytes(contents or b"")
            command = [EXAMPLES / "pool_image", outputs, *([] if contents is None else [image])]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            return run.returncode, run.stderr, {path.name: path.read_bytes() for path in Path(outputs).iterdir()}

    def test_the_depthwise_convolution_matches_its_direct_loop(self):
        subprocess.run(EXAMPLES / "depthwise", check=True, stdout=subprocess.DEVNULL)

    def test_the_built_in_picture(self):
        code, _, files = self.pool_image(None)
        self.assertEqual((code, sorted(files)), (0, ["average.ppm", "max.ppm"]))
        self.assertTrue(files["max.ppm"].startswith(b"P6\n480 270\n255\n"))
        self.assertGreater(sum(files["max.ppm"]), sum(files["average.ppm"]))

    def test_headers_as_programs_write_them(self):
        expected = {"max.pgm": b"P5\n2 1\n255\n" + bytes([90, 100]), "average.pgm": b"P5\n2 1\n255\n" + bytes([50, 75])}
        for header in (
            b"P5\n5 2\n255\n",
            b"P5 5\t2 255 ",
            b"P5\n# Created by an editor\n#\n5 2\n# 7 7\n255\n",
            b"P5# magic\n5# width\n2\n255# white\n",
            b"P5\r\n# from Windows\r\n5 2\r\n255\r\n",
            b"P5 5 2 255\r\n",
            b"P5 5 2 255# white\r\n",
            b"P5\r5 2\r255\r",
            b"P5\n5 2\n255\r",
            b"P5\r\n5 2\r\n255\r",
        ):
            self.assertEqual(self.pool_image(header + GREY), (0, "", expected), header)

    def test_what_follows_the_pixels_does_not_shift_them(self) -> None:
        for header, rest in (
            (b"P5 5 2 255\r", b"P5 1 1 255\n\0"),
            (b"P5 5 2 255\r\n", b"P5 1 1 255\n\0"),
            (b"P5\r5 2\r255\r", b"\r"),
            (b"P5\r\n5 2\r\n255\r\n", b"\r\n"),
            (b"P5\n5 2\n255\n", b"\n"),
        ):
            _, _, files = self.pool_image(header + GREY + rest)
            self.assertEqual(files.get("max.pgm"), b"P5\n2 1\n255\n" + bytes([90, 100]), header)

    def test_colour_with_two_bytes_a_sample(self):
        _, _, files = self.pool_image(b"P6 2 1 65535\n" + bytes.fromhex("0100 0002 ffff 0300 0000 ffff"))
        self.assertEqual(files["max.ppm"], b"P6\n1 1\n65535\n" + bytes.fromhex("0300 0002 ffff"))
        self.assertEqual(files["average.ppm"], b"P6\n1 1\n65535\n" + bytes.fromhex("0200 0001 ffff"))

    def test_a_bad_file_is_named_and_nothing_is_written(self):
        for contents, cause in (
            (b"", "P5 or P6"),
            (b"P2\n1 1\n255\n7\n", "P5 or P6"),
            (b"P5\n0 2\n255\n", "positive width"),
            (b"P5\n5 99999999999999999999999\n255\n", "positive width"),
            (b"P5\n5 2\n65536\n" + GREY, "maximum value"),
            (b"P5\n5 2\n99\n" + GREY, "above"),
            (b"P5\n5 3\n255\n" + GREY, "ends before"),
            (b"P6\n2000000000 2000000000\n255\n", "2000000000"),
        ):
            code, message, files = self.pool_image(contents)
            self.assertEqual((code, files), (1, {}), contents)
            self.assertRegex(message, f"a picture: .*{cause}")
