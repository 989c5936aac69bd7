"""Fits a large factor as a user does: large_factor_test.py WILKS

A factor with sum contrasts takes the dense route, and has the same slope and predictions.
"""

import csv
import json
import math
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WILKS = Path(sys.argv[1]).resolve()
ELIMINATED, DENSE = "y ~ x + g", "y ~ x + C(g, contr.sum)"


class LargeFactor(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.write_table("data.csv", 260, 4)

    def write_table(self, name: str, level_count: int, rows_per_level: int) -> None:
        generator = random.Random(1)
        lines = ["y,x,g,h,a,b"]
        for row in range(level_count * rows_per_level):
            level, x = row % level_count, generator.gauss(3, 1)
            y = 1 + int(generator.expovariate(1) * math.exp(x / 3 + math.sin(level)))
            other_level = (row + row // level_count) % level_count
            lines.append(f"{y},{x:.3f},g{level},h{other_level},a{generator.randrange(30)},b{generator.randrange(20)}")
        (self.directory / name).write_text("\n".join(lines) + "\n", encoding="utf-8")

    def run_wilks(self, *arguments: str, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=self.directory, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status else run.stdout

    def compute_results(self, formula: str, options: list[str]) -> list[float]:
        report = json.loads(self.run_wilks("glm", formula, "data.csv", "--family", "poisson", *options, "--json",
                                           "--save", "model.json"))
        slope = report["coefficients"][1]
        rows = list(csv.reader(self.run_wilks("predict", "model.json", "data.csv").splitlines()))
        predictions = [float(cell) for row in rows[1:] for cell in row]
        return [report["deviance"], slope["estimate"], slope["std_error"], *predictions]

    def test_saved_models_predict_as_the_dense_fit_does(self) -> None:
        cases: list[list[str]] = [[], ["--cluster", "a"], ["--cluster", "a,b"]]
        for options in cases:
            expected = self.compute_results(DENSE, options)
            actual = self.compute_results(ELIMINATED, options)
            self.assertEqual(len(actual), len(expected))
            for actual_figure, expected_figure in zip(actual, expected):
                self.assertAlmostEqual(actual_figure, expected_figure, delta=1e-5 * abs(expected_figure))

    def test_a_damaged_covariance_is_rejected(self) -> None:
        self.run_wilks("lm", ELIMINATED, "data.csv", "--save", "model.json")
        path = self.directory / "model.json"
        model = json.loads(path.read_text(encoding="utf-8"))
        model["regression"]["factored_covariance"][0]["level_columns"][1] = 261
        path.write_text(json.dumps(model), encoding="utf-8")
        self.assertIn("level_columns", self.run_wilks("predict", "model.json", "data.csv", status=2))

    def test_only_one_factor_may_pass_the_dense_limit(self) -> None:
        self.write_table("large.csv", 10500, 2)
        self.assertEqual(json.loads(self.run_wilks("lm", ELIMINATED, "large.csv", "--json"))["df_residual"], 10499)
        self.assertIn("y ~ x | a + b", self.run_wilks("lm", "y ~ x + g + h", "large.csv", status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
