"""Fits, saves, inverts and exports constrained curves as a user does: shape_options_test.py WILKS"""

import json
import math
import random
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

WILKS = Path(sys.argv[1]).resolve()
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror"]
READINGS = [-5, 0.2, 0.5, 0.8, 5]


class ShapeOptions(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        draw = random.Random(1)
        rows = []
        for i in range(200):
            x, z = draw.random(), draw.random()
            mean = 1 / (1 + math.exp(10 - 20 * x))
            size = (1 + 3 * mean) * draw.gammavariate(8, 1 / 8)
            hit = int(draw.random() < 0.1 + 0.6 * mean)
            rows.append((x, z, "ab"[i % 2], mean + draw.gauss(0, 0.05), size, int(size * draw.expovariate(1)), hit))
        self.write_table("old.csv", "x,z,g,y,size,count,hit", rows)
        self.write_table("grid.csv", "x,z,g", ((i / 50, 0.5, "b") for i in range(-10, 61)))
        self.write_table("readings.csv", "y", zip(READINGS))

    def write_table(self, name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
        (self.directory / name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")

    def run_wilks(self, *arguments: str, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=self.directory, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, (arguments, run.stderr))
        return run.stderr if status == 2 else run.stdout

    def run_json(self, *arguments: str) -> Any:
        return json.loads(self.run_wilks(*arguments, "--json"))

    def assert_shape(self, report: Any, shape: str) -> None:
        differences = [b["fit"] - a["fit"] for a, b in pairwise(report["predictions"])]
        if shape in ("convex", "concave"):
            differences = [b - a for a, b in pairwise(differences)]
        sign = 1 if shape in ("increasing", "convex") else -1
        self.assertGreater(min(sign * difference for difference in differences), -1e-13, report["formula"])

    def test_every_output_uses_the_constrained_spline(self) -> None:
        for shape in ["increasing", "decreasing", "convex", "concave", "cyclic"]:
            options = ["--shape", shape, "--rows", "--predict", "grid.csv", "--plot", "curve.svg"]
            report = self.run_json("spline", "y ~ x", "old.csv", *options)
            self.assertEqual(report["shape"], shape)
            self.assertIn(shape, (self.directory / "curve.svg").read_text(encoding="utf-8"))
            self.assertAlmostEqual(sum(row["leverage"] for row in report["rows"]), report["df"])
            self.assertAlmostEqual(sum(row["residual_response"] ** 2 for row in report["rows"]), report["deviance"])
            if shape != "cyclic":
                self.assert_shape(report, shape)

    def test_inverse_limits_are_where_the_band_crosses(self) -> None:
        options = ["--inverse", "--interval", "prediction"]
        fit = ["spline", "y ~ x", "old.csv", "--shape", "increasing", "--save", "m.json"]
        rows = self.run_json(*fit, "--predict", "readings.csv", *options)["predictions"]
        self.assertEqual(self.run_json("predict", "m.json", "readings.csv", *options)["predictions"], rows)
        for key, forward_key in [("fit", "fit"), ("lower", "upper"), ("upper", "lower")]:
            self.write_table("x.csv", "x", [[row[key]] for row in rows[1:4]])
            forward = self.run_json("predict", "m.json", "x.csv", "--interval", "prediction")["predictions"]
            for row, reading in zip(forward, READINGS[1:4], strict=True):
                self.assertAlmostEqual(row[forward_key], reading, delta=1e-7)

    def test_exported_inverse_matches_the_command(self) -> None:
        for formula, shape in [("y ~ x", "increasing"), ("y ~ I(-x)", "decreasing")]:
            options = ["--shape", shape, "--save", "m.json", "--predict", "readings.csv", "--inverse"]
            rows = self.run_json("spline", formula, "old.csv", *options)["predictions"]
            self.run_wilks("export", "m.json", "--float", "--output", "m.h")
            calls = "".join(f'printf("%.9g\\n", (double)model_invert((float){y}));' for y in READINGS)
            (self.directory / "main.c").write_text(f'#include <stdio.h>\n#include "m.h"\nint main(void) {{{calls}}}\n')
            subprocess.run(["cc", *STRICT_C, "main.c", "-o", "main", "-lm"], cwd=self.directory, check=True)
            for text, row in zip(subprocess.check_output([self.directory / "main"]).split(), rows, strict=True):
                self.assertEqual(math.isnan(float(text)), row["fit"] is None)
                if row["fit"] is not None:
                    self.assertAlmostEqual(float(text) / row["fit"], 1, delta=1e-5)

    def test_additive_models_of_every_family(self) -> None:
        families = [("y", "gaussian"), ("hit", "binomial"), ("hit", "binomial", "--link", "cauchit")]
        families += [("count", name) for name in ("poisson", "quasipoisson", "negative-binomial", "tweedie:1.5")]
        families += [("size", "gamma"), ("size", "gamma", "--link", "identity"), ("size", "inverse-gaussian")]
        for response, *family in families:
            for shape in ["increasing", "decreasing", "convex", "concave"]:
                formula = f'{response} ~ g + s(z, k = 4) + s(x, by = g, shape = "{shape}")'
                options = ["--family", *family, "--predict", "grid.csv", "--scale", "link"]
                self.assert_shape(self.run_json("gam", formula, "old.csv", *options), shape)

    def test_fully_constrained_smooth_is_the_smaller_model(self) -> None:
        options = ["old.csv", "--family", "poisson"]
        report = self.run_json("gam", 'count ~ z + s(x, shape = "decreasing")', *options, "--confint", "profile")
        self.assertAlmostEqual(report["deviance"], self.run_json("glm", "count ~ z", *options)["deviance"])
        self.assertAlmostEqual(report["edf"], 2)
        wald = self.run_json("gam", 'count ~ z + s(x, shape = "decreasing")', *options, "--confint", "wald")
        self.assertEqual(report, wald)
        self.assertEqual(report["smooths"][0]["shape"], "decreasing")

    def test_errors(self) -> None:
        for arguments, message in [
            (["spline", "y ~ x", "--limits", "0,1"], "cyclic"),
            (["spline", "y ~ x", "--shape", "cyclic", "--limits", "1"], "two numbers"),
            (["spline", "y ~ x", "--shape", "increasing", "--inverse"], "--predict"),
            (["spline", "y ~ x", "--shape", "convex", "--inverse", "--predict", "readings.csv"], "increasing or"),
            (["gam", 'y ~ s(x, shape = "rising")'], '"increasing"'),
            (["gam", 'y ~ te(x, z, shape = "convex")'], "one variable"),
            (["gam", 'y ~ s(x, bs = "cc", shape = "convex")'], "cyclic"),
            (["gam", 'y ~ s(g, bs = "re", shape = "convex")'], "shape"),
            (["gam", 'y ~ x + s(x, shape = "increasing")'], "collinear"),
        ]:
            self.assertIn(message, self.run_wilks(*arguments[:2], "old.csv", *arguments[2:], status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
