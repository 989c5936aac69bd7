"""Asks for effects, selection and inference for additive models as a user does: effect_options_test.py WILKS DATA"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

WILKS, DATA = Path(sys.argv[1]).resolve(), sys.argv[2]
BIRTHS = ["birthwt.csv", "--family", "binomial"]
SPLINE = ["glm", "low ~ ns(lwt, df = 3) + age + factor(race) + factor(smoke)", *BIRTHS]


class EffectOptions(unittest.TestCase):
    def run_wilks(self, *arguments: str, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=DATA, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status else run.stdout

    def read_report(self, *arguments: str) -> Any:
        return json.loads(self.run_wilks(*arguments, "--json"))

    def assert_column(self, rows: Any, key: str, expected: list[float], tolerance: float = 1e-5) -> None:
        self.assertEqual(len(rows), len(expected))
        for row, value in zip(rows, expected):
            self.assertAlmostEqual(row[key], value, delta=tolerance * abs(value))

    def test_means_at_chosen_values_match_emmeans(self) -> None:
        report = self.read_report(*SPLINE, "--means", "lwt = c(100, 120, 150)")
        self.assertEqual([row["contrast"] for row in report["pairwise"]], ["120 - 100", "150 - 100", "150 - 120"])
        self.assert_column(report["means"], "estimate", [0.4649644620, 0.3434870405, 0.3615853124])
        self.assert_column(report["pairwise"], "ratio", [0.6020463421, 0.6517346038, 1.0825322874])
        self.assert_column(report["pairwise"], "p_value", [0.2667916854, 0.7118702455, 0.8397442145])
        report = self.read_report(*SPLINE, "--means", "lwt = c(100, 150)", "--at", "age = 30", "--at", "race = 3")
        self.assert_column(report["means"], "lower", [0.2765620212, 0.1833579832])
        report = self.read_report(*SPLINE, "--means", "smoke", "--at", "lwt = c(100, 150)", "--at", "race = c(1, 3)")
        self.assert_column(report["means"], "estimate", [0.2441638717, 0.4726746769])
        report = self.read_report("lm", "breaks ~ wool * tension", "warpbreaks.csv", "--means", "wool",
                                  "--at", "tension = L")
        self.assert_column(report["means"], "lower", [37.22325044, 20.88991711])

    def test_doses_match_dose_p_and_roots_of_emmeans(self) -> None:
        doses = self.read_report("glm", "low ~ lwt", *BIRTHS, "--dose", "lwt = c(0.3, 0.5)")["doses"]
        self.assert_column(doses, "estimate", [131.28310555, 71.01264602])
        self.assert_column(doses, "std_error", [11.70371830, 26.12051747])
        self.assertEqual([row["status"] for row in doses], ["in_range", "extrapolated"])
        doses = self.read_report(*SPLINE, "--dose", "lwt = c(0.5, 0.99)", "--at", "race = 3")["doses"]
        self.assert_column(doses[:1], "estimate", [101.463004227])
        self.assert_column(doses[:1], "std_error", [7.273552552])
        self.assertEqual([row["status"] for row in doses], ["in_range", "not_reached"])

    def test_every_root_and_discontinuity_is_a_dose(self) -> None:
        doses = self.read_report("lm", "accel ~ poly(times, 2)", "mcycle.csv", "--dose", "times = -30")["doses"]
        self.assert_column(doses, "estimate", [8.082201787, 30.799923536])
        doses = self.read_report("lm", "dist ~ speed + I(speed > 22.5)", "cars.csv", "--dose", "speed = 78")["doses"]
        self.assert_column(doses, "estimate", [22.5])
        self.assertEqual((doses[0]["status"], doses[0]["std_error"]), ("step", None))

    def test_a_smooth_has_the_means_and_dose_of_mgcv(self) -> None:
        effects = ["--means", "lwt = c(100, 150)", "--dose", "lwt = 0.4"]
        with tempfile.TemporaryDirectory() as directory:
            model = str(Path(directory, "model.json"))
            fitted = self.read_report("gam", "low ~ s(lwt) + factor(race)", *BIRTHS, "--save", model, *effects)
            saved = self.read_report("effects", model, "birthwt.csv", *effects)
        for report in (fitted, saved):
            self.assert_column(report["means"], "estimate", [0.4511601099, 0.2774461788], 1e-3)
            self.assert_column(report["doses"], "estimate", [113.75917583], 1e-3)
            self.assert_column(report["doses"], "std_error", [13.31830828], 1e-2)

    def test_a_dose_has_the_requested_level(self) -> None:
        dose = self.read_report(*SPLINE, "--dose", "lwt = 0.5", "--level", "0.9")["doses"][0]
        self.assertAlmostEqual((dose["upper"] - dose["estimate"]) / dose["std_error"], 1.644853627)

    def test_a_saved_model_averages_with_its_frequencies(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            model, rows = str(Path(directory, "model.json")), Path(directory, "rows.csv")
            effects = ["--means", "race", "--marginal-effects"]
            fitted = self.read_report(*SPLINE, "--frequencies", "ftv", "--weights", "1 - ui", "--save", model, *effects)
            saved = self.read_report("effects", model, "birthwt.csv", *effects)
            for key in ("means", "marginal_effects"):
                self.assert_column(saved[key], "estimate", [row["estimate"] for row in fitted[key]])
            rows.write_text("lwt,age,race,smoke\n100,20,1,0\n120,25,2,1\n140,30,3,0\n")
            self.assertEqual(len(self.read_report("effects", model, str(rows), *effects)["means"]), 3)
            rows.write_text("lwt,age,race,smoke,ftv\n100,20,1,0,-1\n")
            self.assertIn("line 2", self.run_wilks("effects", model, str(rows), *effects, status=2))

    def test_settings_reach_plots(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            svg = Path(directory, "plot.svg")
            net = ["net", "low ~ lwt + age", *BIRTHS, "--hidden", "0", "--decay", "0"]
            for arguments, expected in (
                ([*SPLINE, "--at", "age = 31", "--at", "factor(race) = 3"], "At age = 31, race = 3."),
                ([*SPLINE, "--at", "race = c(1, 3)", "--means", "smoke", "--groups", "race"], "race = 2"),
                ([*SPLINE, "--at", "age = 31", "--means", "smoke", "--kind", "qq"], "quantile"),
                ([*net, "--at", "age = 31"], "At age = 31."),
            ):
                self.run_wilks(*arguments, "--plot", str(svg))
                self.assertIn(expected, svg.read_text())
            for arguments, expected in (
                (["--at", "race = c(1, 3)"], "at one value"),
                (["--at", "race = 4"], "levels are 1, 2, 3"),
                (["--at", "log(age) = 3"], "no predictor"),
                (["--at", "age = 31", "--kind", "qq"], "apply only"),
                (["--at", "age = 31", "--others", "observed"], "others = typical"),
            ):
                self.assertIn(expected, self.run_wilks(*SPLINE, *arguments, "--plot", str(svg), status=2))
        self.assertIn("--at needs --plot", self.run_wilks(*net, "--at", "age = 31", status=2))

    def test_errors_name_the_remedy(self) -> None:
        for arguments, expected in (
            (["--means", "lwt"], "--means 'lwt = c("),
            (["--estimate", "1 / lwt"], "--dose 'lwt = 0.5'"),
            (["--at", "age = 23"], "--at needs --means or --dose"),
            (["--means", "smoke", "--at", "age"], "'x = 1'"),
            (["--means", "smoke", "--at", "agee = 23"], 'Did you mean "age"?'),
            (["--means", "smoke", "--at", "age = old"], "finite numbers"),
            (["--means", "smoke", "--at", "race = 4"], "levels are 1, 2, 3"),
            (["--means", "age = 20", "--at", "age = 23"], "set twice"),
            (["--dose", "lwt = 50"], "between 0 and 1"),
            (["--dose", "race = 0.5"], "must be a number"),
            (["--csv", "relativities"], "needs --relativities"),
        ):
            self.assertIn(expected, self.run_wilks(*SPLINE, *arguments, status=2))

    def test_the_text_explains_ratios_and_means(self) -> None:
        text = self.run_wilks(*SPLINE, "--ratios", "--means", "race")
        self.assertIn("not interpretable", text)
        self.assertIn("weighted equally", text)
        self.assertIn("\nED50,", self.run_wilks(*SPLINE, "--estimate", "ED50 = 1 / age", "--csv", "estimates"))

    def test_csv_has_its_warnings_on_standard_error(self) -> None:
        for arguments, expected in (
            (["lm", "dist ~ cut(speed, c(4, 15, 25))", "cars.csv"], "is missing: 2\n"),
            (["glm", "breaks ~ wool", "warpbreaks.csv", "--family", "poisson"], "OVERDISPERSED"),
            (["glm", "breaks ~ 1", "warpbreaks.csv", "--family", "poisson", "--by", "wool"], "wool = B: OVERDISPERSED"),
        ):
            run = subprocess.run([WILKS, *arguments, "--csv", "coefficients"], cwd=DATA, capture_output=True,
                                 text=True, check=True)
            self.assertIn(expected, run.stderr)
            self.assertNotIn(expected, run.stdout)

    def test_a_saved_model_has_the_effects_of_its_fit(self) -> None:
        effects = ["--means", "race", "--marginal-effects", "--estimate", "exp(smoke)", "--estimate", "smoke / 2",
                   "--hypothesis", "factor(race)", "--covariance", "--level", "0.9"]
        with tempfile.TemporaryDirectory() as directory:
            model = str(Path(directory, "model.json"))
            fitted = self.read_report("gam", "low ~ smoke + factor(race) + s(lwt)", *BIRTHS, "--cluster", "age",
                                      "--save", model, *effects)
            saved = self.read_report("effects", model, "birthwt.csv", *effects)
            self.assertIn("exp(smoke)", self.run_wilks("effects", model, "--estimate", "exp(smoke)"))
            self.assertIn("need a FILE", self.run_wilks("effects", model, "--means", "race", status=2))
        self.assertAlmostEqual(saved["hypothesis"]["p_value"], fitted["hypothesis"]["p_value"])
        self.assertAlmostEqual(saved["covariance"][1]["smoke"], fitted["coefficients"][1]["std_error"] ** 2)
        for table, row_count in (("means", 3), ("pairwise", 3), ("marginal_effects", 4), ("estimates", 2)):
            self.assertEqual(len(saved[table]), row_count)
            for saved_row, fitted_row in zip(saved[table], fitted[table]):
                self.assertAlmostEqual(saved_row["lower"], fitted_row["lower"])

    def test_an_additive_model_without_smooths_has_the_inference_of_a_glm(self) -> None:
        arguments = ["low ~ smoke + factor(race)", *BIRTHS, "--anova", "LRT", "--drop1", "LRT", "--add1", "ui",
                     "--against", ". ~ . - smoke", "--confint", "profile", "--ratios"]
        additive, generalized = self.read_report("gam", *arguments), self.read_report("glm", *arguments)
        self.assertAlmostEqual(additive["against"]["p_value"], generalized["against"]["p_value"], 5)
        for table, key in (("anova", "p_value"), ("drop1", "aic"), ("add1", "aic"), ("ratios", "upper")):
            self.assertAlmostEqual(additive[table][-1][key], generalized[table][-1][key], 4)

    def test_each_group_has_its_own_additive_model(self) -> None:
        report = self.read_report("gam", "real ~ c + s(a)", "additive-rows.csv", "--by", "g", "--anova", "Wald")
        self.assertEqual([[row["term"] for row in group["anova"]] for group in report["groups"]], [["c", "s(a)"]] * 3)

    def test_the_selected_model_is_reported_and_saved(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            model = Path(directory, "model.json")
            report = self.read_report("glm", "low ~ ftv + smoke", *BIRTHS, "--step", "aic", "--vcov", "HC0",
                                      "--save", str(model))
            self.assertEqual(json.loads(model.read_text())["formula"], "low ~ smoke")
        self.assertEqual([step["term"] for step in report["steps"]], ["<none>", "ftv"])
        self.assertEqual((report["formula"], report["vcov"]), ("low ~ smoke", "HC0"))

    def test_a_stream_has_estimates_but_no_means(self) -> None:
        arguments = ["glm", "low ~ smoke", *BIRTHS, "--stream"]
        self.assertIn("delta method", self.run_wilks(*arguments, "--estimate", "exp(smoke)"))
        self.assertIn("--stream cannot be used with --means", self.run_wilks(*arguments, "--means", "smoke", status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
