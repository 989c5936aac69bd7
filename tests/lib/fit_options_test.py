"""Checks options of the fit and of plots, and that no option is untested: fit_options_test.py WILKS DATA"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

WILKS, DATA = Path(sys.argv[1]).resolve(), sys.argv[2]
BREAKS = ["glm", "breaks ~ wool", "warpbreaks.csv", "--family", "poisson"]
CARS = ["spline", "dist ~ speed", "cars.csv"]


class FitOptions(unittest.TestCase):
    def run_wilks(self, *arguments: str, text: str = "") -> str:
        run = subprocess.run([WILKS, *arguments], cwd=DATA, input=text, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def read_report(self, *arguments: str, text: str = "") -> Any:
        return json.loads(self.run_wilks(*arguments, "--json", text=text))

    def read_plot(self, *arguments: str) -> str:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "plot.svg"
            self.run_wilks(*arguments, "--plot", str(path))
            return path.read_text(encoding="utf-8")

    def test_each_option_is_named_in_a_test(self) -> None:
        paths = [*Path(__file__).parent.glob("*_test.py"), Path(DATA) / "joint.txt"]
        tests = "".join(path.read_text(encoding="utf-8") for path in paths)
        commands = re.findall(r"^  ([a-z][a-z-]*)  ", self.run_wilks("--help"), re.MULTILINE)
        self.assertIn("glm", commands)
        pages = "".join(self.run_wilks(command, "--help") for command in commands)
        options = set(re.findall(r"^  (--[a-z][a-z0-9-]*)", pages, re.MULTILINE))
        self.assertIn("--family", options)
        self.assertEqual(options - set(re.findall(r"--[a-z][a-z0-9-]*", tests)), set())

    def test_separator_decimal_mark_and_frequencies(self) -> None:
        report = self.read_report("lm", "y ~ 1", "-", "--separator", ":", "--decimal", ",", "--frequencies", "n",
                                  text="y:n\n1,5:3\n1.003,5:1\n")
        self.assertAlmostEqual(report["coefficients"][0]["estimate"], (3 * 1.5 + 1003.5) / 4)
        self.assertEqual(report["observations"], 4)

    def test_goodness_of_fit_matches_r(self) -> None:
        tests = self.read_report(*BREAKS, "--goodness-of-fit")["goodness_of_fit"]
        self.assertAlmostEqual(tests["deviance"]["statistic"], 281.3334593, 6)
        self.assertAlmostEqual(tests["pearson"]["statistic"], 299.5332484, 6)

    def test_the_profile_lies_between_the_slice_and_the_maximum(self) -> None:
        report = self.read_report(*BREAKS, "--curve", "woolB")
        self.assertAlmostEqual(max(point["profile"] for point in report["curve"]), report["log_likelihood"], 2)
        for point in report["curve"]:
            self.assertLessEqual(point["slice"], point["profile"] + 1e-9)

    def test_a_fold_for_each_value_predicts_the_mean_of_the_others(self) -> None:
        report = self.read_report("lm", "y ~ 1", "-", "--fold-by", "g", text="y,g\n1,a\n3,a\n5,b\n7,b\n")
        self.assertAlmostEqual(report["validation"]["deviance"], 2 * (5**2 + 3**2))

    def test_each_group_is_the_fit_of_its_rows(self) -> None:
        groups = self.read_report(*BREAKS, "--by", "tension")["groups"]
        self.assertEqual([group["group"] for group in groups], ["H", "L", "M"])
        for group in groups:
            level = group.pop("group")
            self.assertEqual(self.read_report(*BREAKS, "--subset", f"tension == '{level}'"), group)

    def test_knot_options_match_r(self) -> None:
        self.assertAlmostEqual(self.read_report(*CARS, "--all-knots", "--lambda", "0.01")["df"], 4.0022, 2)
        self.assertAlmostEqual(self.read_report(*CARS, "--knots", "6", "--lambda", "0.01")["df"], 3.8958, 2)
        # With no penalty, the degrees of freedom are the number of cubic B-splines.
        self.assertAlmostEqual(self.read_report(*CARS, "--knots-at", "10,15", "--lambda", "0")["df"], 6)

    def test_each_criterion_is_least_at_its_choice(self) -> None:
        for option in ["--cv", "--reml"]:
            chosen = self.read_report("spline", "accel ~ times", "mcycle.csv", option)
            for multiple in [0.5, 2]:
                other = self.read_report("spline", "accel ~ times", "mcycle.csv", option,
                                         "--lambda", str(multiple * chosen["lambda"]))
                self.assertLess(chosen["criterion"], other["criterion"])

    def test_select_removes_a_smooth_of_noise(self) -> None:
        text = "y,x\n" + "".join(f"{(-1) ** row},{row // 2}\n" for row in range(60))
        self.assertAlmostEqual(self.read_report("gam", "y ~ s(x)", "-", text=text)["smooths"][0]["edf"], 1, 2)
        self.assertLess(self.read_report("gam", "y ~ s(x)", "-", "--select", text=text)["smooths"][0]["edf"], 0.01)

    def test_a_prediction_without_random_effects_is_the_fixed_part(self) -> None:
        report = self.read_report("gam", "weight ~ Time + (1 | Chick)", "chick-weight.csv", "--predict", "-",
                                  "--no-random-effects", text="Time\n10\n")
        intercept, slope = (record["estimate"] for record in report["coefficients"])
        self.assertAlmostEqual(report["predictions"][0]["fit"], intercept + 10 * slope)

    def test_a_path_ends_at_the_given_ratio(self) -> None:
        path = self.read_report("elastic-net", "dist ~ speed", "cars.csv", "--lambda-min-ratio", "0.25")["path"]
        self.assertAlmostEqual(path[-1]["lambda"] / path[0]["lambda"], 0.25)

    def test_more_restarts_give_no_higher_loss(self) -> None:
        one, three = (self.read_report("net", "dist ~ speed", "cars.csv", "--decay", "0.1", "--hidden", "2",
                                       "--restarts", count) for count in ["1", "3"])
        self.assertEqual(three["restarts"], 3)
        self.assertLessEqual(three["loss"], one["loss"] * (1 + 1e-9))

    def test_plot_options_choose_the_axes_and_curves(self) -> None:
        births = ["lm", "log(bwt) ~ lwt + age + factor(race) + factor(smoke)", "birthwt.csv"]
        plot = self.read_plot(*births, "--x", "age", "--groups", "smoke", "--transformed")
        for label in [">age<", ">log(bwt)<", "smoke"]:
            self.assertIn(label, plot)
        labelled = self.read_plot(*births, "--x-label", "a < b", "--y-label", "grams")
        for label in [">a &lt; b<", ">grams<"]:
            self.assertIn(label, labelled)
        self.assertIn("age = 23", self.read_plot(*births, "--others", "typical"))  # The median.
        self.assertNotEqual(self.read_plot(*births, "--others", "observed"), self.read_plot(*births))


unittest.main(argv=sys.argv[:1])
