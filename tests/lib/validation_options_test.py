"""Validates, and prints tables as CSV, as a user does: validation_options_test.py WILKS DATA_DIRECTORY"""

import csv
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

WILKS, DATA = Path(sys.argv[1]).resolve(), sys.argv[2]
RISK = ["glm", "low ~ age + smoke", "birthwt.csv", "--family", "binomial"]


class ValidationOptions(unittest.TestCase):
    def run_wilks(self, *arguments: str, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=DATA, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status else run.stdout

    def test_a_saved_model_scores_as_its_fit(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            model = str(Path(directory, "model.json"))
            scoring = ["--score-by", "race", "--score-by", "lwt", "--bands", "4", "--rows", "--json"]
            fitted = json.loads(self.run_wilks(*RISK, "--weights", "1 + ftv", "--subset", "ui == 0", "--save", model,
                                               "--validate", "birthwt.csv", "--validate-subset", "ui == 1", *scoring))
            saved = json.loads(self.run_wilks("validate", model, "birthwt.csv", "--subset", "ui == 1", *scoring))
        self.assertEqual(saved["validation"]["observations"], 28)
        self.assertEqual(len(saved["actual_expected"]), 7)
        self.assertEqual(saved, {key: fitted[key] for key in saved})

    def test_scoring_the_fitted_rows_gives_a_warning(self) -> None:
        cases: list[tuple[list[str], bool]] = [
            ([], True),
            (["--subset", "ui == 0"], True),
            (["--validate-subset", "ui == 1"], True),
            (["--subset", "ui == 0", "--validate-subset", "smoke == 1"], True),
            (["--subset", "ui == 0", "--validate-subset", "ui == 1"], False),
            (["--stream"], True),
            (["--stream", "--subset", "ui == 0", "--validate-subset", "ui == 1"], False),
        ]
        for arguments, expected in cases:
            options = [*RISK, "--validate", "./birthwt.csv", *arguments]
            self.assertEqual("optimistic" in self.run_wilks(*options), expected)
            self.assertEqual("scores_are_optimistic" in json.loads(self.run_wilks(*options, "--json")), expected)
        selected = json.loads(self.run_wilks(*RISK, "--step", "aic", "--cross-validate", "2", "--json"))
        self.assertTrue(selected["scores_are_optimistic"])

    def test_a_model_file_keeps_the_levels_of_its_response(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            model, rows = str(Path(directory, "model.json")), Path(directory, "rows.csv")
            self.run_wilks("glm", "Lrn ~ Days", "quine.csv", "--family", "binomial", "--save", model)
            rows.write_text("Days,Lrn\n1,SL\n2,SL\n")
            report = json.loads(self.run_wilks("validate", model, str(rows), "--json"))
        self.assertEqual(report["validation"]["actual"], 2)

    def test_a_version_1_file_is_scored_by_its_formula(self) -> None:
        report = json.loads(self.run_wilks("validate", "models/v1/lm.json", "cars.csv", "--json"))
        self.assertAlmostEqual(report["validation"]["deviance"], 10564.0675842, places=6)  # R's, for that fit.

    def test_each_table_is_the_same_in_csv_and_json(self) -> None:
        options = [*RISK, "--anova", "LRT", "--relativities", "--cross-validate", "3", "--score-by", "race", "--rows"]
        report = json.loads(self.run_wilks(*options, "--json"))
        tables = {key: value for key, value in report.items() if isinstance(value, list) and value}
        self.assertGreaterEqual(len(tables), 7)
        for key, records in tables.items():
            rows = list(csv.DictReader(self.run_wilks(*options, "--csv", key).splitlines()))
            for row, record in zip(rows, records, strict=True):
                self.assertEqual({name: cell if isinstance(record[name], str) else float(cell) if cell else None
                                  for name, cell in row.items()}, record)
        stacked = self.run_wilks(*RISK, "--by", "race", "--csv", "coefficients").splitlines()
        self.assertEqual([line.split(",")[0] for line in stacked], ["group", *"111222333"])

    def test_every_model_is_validated_and_plotted(self) -> None:
        cars = ["dist ~ speed", "cars.csv"]
        with tempfile.TemporaryDirectory() as directory:
            svg = str(Path(directory, "plot.svg"))
            for arguments, text in [
                ([*RISK, "--kind", "roc"], "AUC"),
                ([*RISK, "--ratios"], "Odds ratio"),
                (["glm", "low ~ I(smoke < 1)", *RISK[2:], "--ratios", "--relativities", "--base-level", "largest"],
                 "2.02 (1.08, 3.78)"),  # The odds ratio of the 2 x 2 table is (30 * 86) / (44 * 29).
                (["lm", *cars, "--kind", "lift"], "Band of equal exposure"),
                (["gam", *cars, "--kind", "calibration"], "perfect calibration"),
                (["spline", *cars, "--kind", "actual-expected", "--score-by", "speed > 15"], "TRUE"),
                (["net", *cars, "--decay", "1", "--points", "means"], "observed means"),
            ]:
                with self.subTest(arguments):
                    report = self.run_wilks(*arguments, "--cross-validate", "2", "--seed", "5", "--plot", svg)
                    self.assertIn("2 random folds (seed 5)", report)
                    self.assertIn(text, "".join(ElementTree.parse(svg).getroot().itertext()))

    def test_bad_options_are_rejected(self) -> None:
        for arguments, message in [
            (["--score-by", "race"], "needs --validate"),
            (["--cross-validate", "5", "--validate", "birthwt.csv"], "only one"),
            (["--validate", "birthwt.csv", "--by", "race"], "--by cannot"),
            (["--validate", "cars.csv"], "cars.csv has no column"),
            (["--cross-validate", "5", "--stream"], "--stream cannot"),
            (["--seed", "2"], "needs --cross-validate"),
            (["--base-level", "largest"], "needs --relativities"),
            (["--csv", "anova"], "summary, coefficients"),
            (["--csv", "summary", "--json"], "only one"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.run_wilks(*RISK, *arguments, status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
