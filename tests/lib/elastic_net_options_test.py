"""Fits elastic nets as a user does: elastic_net_options_test.py WILKS DATA_DIRECTORY"""

import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

WILKS, DATA = Path(sys.argv[1]).resolve(), sys.argv[2]
BIRTHS = ("low ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv", "birthwt.csv", "--family", "binomial")


class ElasticNetOptions(unittest.TestCase):
    def setUp(self) -> None:
        self.output_directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_wilks(self, *arguments: str | Path, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=DATA, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status else run.stdout

    def fit_path(self, *arguments: str | Path) -> Any:
        return json.loads(self.run_wilks("elastic-net", *arguments, "--json"))

    def test_the_coefficients_are_those_of_glmnet(self) -> None:
        report = self.fit_path(*BIRTHS, "--alpha", "0.5", "--lambda", "0.04")
        expected = [0.027326207, -0.014459179, -0.0088445958, 0.56748077, 0.34314885, 0.47648781, 0.39854009,
                    1.1141619, 0.4949838, 0]
        for record, value in zip(report["coefficients"], expected, strict=True):
            self.assertAlmostEqual(record["estimate"], value, delta=1e-5 * abs(value))
            self.assertNotIn("p_value", record)

    def test_groups_and_penalty_factors_apply_to_terms(self) -> None:
        report = self.fit_path(*BIRTHS, "--lambda", "1", "--penalty-factor", "factor(race)=0", "--group-terms")
        self.assertEqual([record["name"] for record in report["coefficients"] if record["estimate"] != 0],
                         ["(Intercept)", "factor(race)2", "factor(race)3"])
        path = self.fit_path("breaks ~ tension", "warpbreaks.csv", "--group-terms", "--folds", "0")["path"]
        self.assertEqual({point["nonzero_count"] for point in path}, {0, 2})

    def test_lambda_zero_estimates_the_theta_of_the_glm(self) -> None:
        arguments = ("breaks ~ wool + tension", "warpbreaks.csv", "--family", "negative-binomial")
        expected = json.loads(self.run_wilks("glm", *arguments, "--json"))["theta"]
        self.assertAlmostEqual(self.fit_path(*arguments, "--lambda", "0")["theta"], expected, delta=1e-4)

    def test_a_saved_model_needs_only_the_selected_columns(self) -> None:
        generator = random.Random(1)
        rows = [[round(generator.gauss(5, 1), 3) for _ in range(12_000)] for _ in range(20)]
        table, model, new_rows = (self.output_directory / name for name in ("wide.csv", "model.json", "new.csv"))
        lines: list[list[Any]] = [["y", *(f"x{j}" for j in range(12_000))], *([3 * row[7], *row] for row in rows)]
        table.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        coefficients = self.fit_path("y ~ .", table, "--lambda", "0.5", "--save", model)["coefficients"]
        new_rows.write_text("x7\n2\n")
        prediction = json.loads(self.run_wilks("predict", model, new_rows, "--json"))["predictions"][0]
        self.assertAlmostEqual(prediction["fit"], coefficients[0]["estimate"] + 2 * coefficients[8]["estimate"])
        self.assertNotIn("std_error", prediction)
        self.assertNotIn("x8", self.run_wilks("export", model))
        self.assertIn("12001 coefficients, and the limit is 10000", self.run_wilks("lm", "y ~ .", table, status=2))

    def test_a_multinomial_model_at_lambda_zero_predicts_as_the_glm(self) -> None:
        arguments = ("factor(race) ~ age + smoke", "birthwt.csv", "--family", "multinomial")
        model = self.output_directory / "model.json"
        self.assertEqual(len(self.fit_path(*arguments, "--lambda", "0", "--save", model)["coefficients"]), 9)
        expected = json.loads(self.run_wilks("glm", *arguments, "--predict", "birthwt.csv", "--json"))["predictions"]
        actual = json.loads(self.run_wilks("predict", model, "birthwt.csv", "--json"))["predictions"]
        for value, expected_value in zip(actual[0]["probabilities"], expected[0]["probabilities"], strict=True):
            self.assertAlmostEqual(value, expected_value, delta=1e-6)

    def test_a_model_with_no_terms_predicts_the_mean(self) -> None:
        report = self.fit_path("dist ~ speed", "cars.csv", "--lambda", "100", "--predict", "cars.csv")
        self.assertEqual([round(record["fit"], 6) for record in report["predictions"]], [42.98] * 50)

    def test_the_plot_has_the_path_and_the_held_out_deviance(self) -> None:
        path = self.output_directory / "path.svg"
        report = self.fit_path(*BIRTHS, "--rule", "1se", "--lambda-count", "20", "--plot", path)
        self.assertEqual(report["lambda"], report["lambda_1se"])
        text = " ".join(ElementTree.parse(path).getroot().itertext())
        self.assertIn("held-out", text)
        self.assertIn("smoke", text)

    def test_bad_options_are_rejected(self) -> None:
        for options, message in [(["--alpha", "2"], "alpha"), (["--lambda=-1"], "lambda"), (["--folds", "1"], "fold"),
                                 (["--folds", "2000000000"], "observations, which is 189"),
                                 (["--penalty-factor", "agee=1"], "agee"), (["--penalty-factor", "age"], "age=0"),
                                 (["--lambda", "1", "--lambda-count", "5"], "--lambda-count"),
                                 (["--folds", "0", "--rule", "1se"], "--rule")]:
            self.assertIn(message, self.run_wilks("elastic-net", *BIRTHS, *options, status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
