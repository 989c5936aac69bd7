"""Fits models with several linear predictors as a user does: joint_options_test.py WILKS DATA_DIRECTORY"""

import csv
import json
import math
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

WILKS, DATA = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
ROWS = "joint-rows.csv"
MODELS = [
    ["glm", "kind ~ x + g + I(2 * x)", ROWS, "--family", "multinomial"],
    ["glm", "grade ~ poly(x, 2) + g + offset(z)", ROWS, "--family", "ordinal", "--link", "cloglog"],
    ["glm", "count ~ x + offset(log(time))", ROWS, "--family", "poisson", "--zero-inflation", "~ 0 + g + offset(z)"],
    ["glm", "count ~ x", ROWS, "--family", "negative-binomial", "--hurdle", "~ . + z", "--dispersion", "~ x"],
    ["gam", "share ~ s(x, k = 5)", ROWS, "--family", "beta", "--dispersion", "~ g + s(z, k = 4)"],
]


def resolve_path(value: Any, path: str) -> Any:
    """A number indexes a list, and a name is taken from each of its records."""
    for key in path.split("."):
        if isinstance(value, list):
            value = value[int(key)] if key.isdigit() else [record[key] for record in value]
        else:
            value = value[key]
    return value


class JointOptions(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_wilks(self, *arguments: str | Path, status: int = 0) -> str:
        run = subprocess.run([WILKS, *arguments], cwd=DATA, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status == 2 else run.stdout

    def read_report(self, *arguments: str | Path, status: int = 0) -> Any:
        return json.loads(self.run_wilks(*arguments, "--json", status=status))

    def test_results_match_r(self) -> None:
        for line in (DATA / "joint.txt").read_text().splitlines():
            fields = line.split("\t")
            if fields[0]:
                command, report = line, self.read_report(*fields)
                continue
            with self.subTest(command=command, path=fields[1]):
                actual = resolve_path(report, fields[1])
                for value, text in zip(actual if isinstance(actual, list) else [actual], fields[3:], strict=True):
                    self.assertAlmostEqual(value, float(text), delta=float(fields[2]) * (0.1 + abs(float(text))))

    def test_selection_drops_terms_from_every_formula(self) -> None:
        def fit_counts(formula: str, zero: str, *options: str) -> Any:
            return self.read_report("glm", formula + " + offset(log(time))", ROWS, "--family", "negative-binomial",
                                    "--zero-inflation", zero, *options)

        selected = fit_counts("count ~ x + z", "~ .", "--step", "bic")
        self.assertEqual(sorted(resolve_path(selected, "steps.term")), ["<none>", "z", "zero:x"])
        self.assertAlmostEqual(selected["bic"], fit_counts("count ~ x", "~ z")["bic"])
        selected = self.read_report(*MODELS[0], "--step", "aic")
        self.assertEqual(resolve_path(selected, "steps.term")[1], "I(2 * x)")

    def test_inference_at_a_limit_that_makes_zeros_certain(self) -> None:
        path = self.directory / "counts.csv"
        counts = [1, 2, 0, 3, 1, 2] * 6 + [0, 0]
        path.write_text("y,x\n" + "".join(f"{y},{x}\n" for x, y in enumerate(counts)))
        report = self.read_report("glm", "y ~ 1", path, "--family", "poisson", "--zero-inflation", "~ x",
                                  "--confint", "profile", "--predict", path, status=3)
        self.assertAlmostEqual(report["coefficients"][0]["estimate"], math.log(1.5))
        # With the intercept at -15 and a slope of 0.41, the deviance exceeds that of the limit by less than 3.84.
        self.assertGreater(report["coefficients"][1]["upper"], -15)
        self.assertEqual((report["predictions"][-1]["fit"], report["predictions"][-1]["std_error"]), (0, None))

    def test_a_saved_model_gives_the_results_of_its_fit(self) -> None:
        path = self.directory / "model.json"
        effects = ["--marginal-effects", "--covariance", "--means", "x = c(0, 1)"]
        for model in MODELS:
            with self.subTest(model=model):
                report = self.read_report(*model, "--save", path, "--predict", ROWS, *effects)
                self.assertEqual(self.read_report("predict", path, ROWS)["predictions"], report["predictions"])
                saved = self.read_report("effects", path, ROWS, *effects)
                for key in ["marginal_effects", "means", "pairwise"]:
                    self.assertEqual(saved[key], report[key])
        self.assertIn("validation does not apply", self.run_wilks("validate", path, ROWS, status=2))

    def test_a_damaged_model_file_is_rejected(self) -> None:
        path = self.directory / "model.json"
        self.run_wilks("glm", "kind ~ x", ROWS, "--family", "multinomial", "--save", path)
        model = json.loads(path.read_text())
        model["joint"]["columns"][1] = 2
        path.write_text(json.dumps(model))
        self.assertIn("out of range", self.run_wilks("predict", path, ROWS, status=2))

    @unittest.skipUnless(shutil.which("cc"), "there is no C compiler")
    def test_an_exported_header_gives_the_predictions_of_its_fit(self) -> None:
        with open(DATA / ROWS, encoding="utf-8") as file:
            row = next(csv.DictReader(file))
        includes, statements, expected = ["#include <stdio.h>"], [], []
        for index, model in enumerate(MODELS):
            name, path = f"m{index}", self.directory / "model.json"
            prediction = self.read_report(*model, "--save", path, "--predict", ROWS)["predictions"][0]
            header = self.run_wilks("export", path, "--prefix", name)
            includes.append(header)
            members = header[header.index("typedef struct {"):header.index(f"}} {name}_row;")]
            values = [f'.{key} = ' + (f'"{row[key]}"' if key == "g" else row[key]) for key in row
                      if f" {key};" in members or f"*{key};" in members]
            statements.append(f"const {name}_row row{index} = {{{', '.join(values)}}};")
            if "probabilities" in prediction:
                statements.append(f'{name}_probabilities(&row{index}, p); printf("%.17g ", p[1]);')
                expected.append(prediction["probabilities"][1])
            else:
                statements.append(f'printf("%.17g ", {name}_predict(&row{index}));')
                expected.append(prediction["fit"])
        source = "\n".join([*includes, "int main(void) { double p[4];", *statements, "}\n"])
        program = self.directory / "predict"
        subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-xc", "-", "-o", program, "-lm"],
                       input=source, text=True, check=True)
        for text, value in zip(subprocess.check_output([program], text=True).split(), expected, strict=True):
            self.assertAlmostEqual(float(text), value, delta=1e-10)

    def test_each_kind_of_plot_is_written(self) -> None:
        path = self.directory / "plot.svg"
        for model, kind, label in [(0, "fit", "kind = tram"), (1, "coefficients", "3|4"), (2, "effects", "count"),
                                   (3, "diagnostics", "Quantile residual"), (1, "likelihood", "Log-likelihood"),
                                   (4, "smooths", "dispersion:s(z)")]:
            self.run_wilks(*MODELS[model], "--plot", path, "--kind", kind)
            self.assertIn(label, path.read_text())

    def test_tables_of_categories_have_a_column_for_each(self) -> None:
        text = self.run_wilks(*MODELS[0], "--predict", ROWS, "--csv", "predictions")
        self.assertTrue(text.startswith("category,probability:bus,probability:car,probability:tram,std_error:bus"))

    def test_a_group_has_the_fit_of_its_subset(self) -> None:
        model = ["glm", "count ~ x", ROWS, "--family", "poisson", "--hurdle", "~ z"]
        self.assertEqual(self.read_report(*model, "--by", "g")["groups"][1]["coefficients"],
                         self.read_report(*model, "--subset", 'g == "b"')["coefficients"])

    def test_a_limit_is_reported(self) -> None:
        model = ["glm", "grade ~ x", ROWS, "--family", "poisson", "--zero-inflation", "~ 1"]
        self.assertIn("there is no zero inflation", self.run_wilks(*model).replace("\n", " "))
        report = self.read_report(*model, "--against-zero", "none", "--confint", "profile", "--predict", ROWS)
        poisson = self.read_report(*model[:-2], "--predict", ROWS)
        self.assertEqual([report["status"], report["against"]["p_value"]], ["boundary", 1])
        self.assertLess(report["coefficients"][2]["upper"], 0)
        for key in ["fit", "std_error"]:
            self.assertAlmostEqual(report["predictions"][0][key], poisson["predictions"][0][key], delta=1e-6)
        separated = self.read_report("glm", "cut(x, 3) ~ x", ROWS, "--family", "ordinal", status=3)
        self.assertIn("x", separated["infinite"])

    def test_invalid_input_is_rejected(self) -> None:
        for formula, options, message in [
            ("kind ~ x", "--family ordinal", 'ordered(kind, levels = c("bus", "car", "tram"))'),
            ("ordered(kind) ~ x", "--family ordinal", "text has no order"),
            ("ordered(grade, levels = 1:5) ~ x", "--family ordinal", 'the category "5" has no rows'),
            ("grade ~ x - 1", "--family ordinal", "cannot omit the intercept"),
            ("kind ~ x + offset(z)", "--family multinomial", "takes no offset"),
            ("kind ~ x", "--family multinomial --link probit", "only the logit link"),
            ("kind ~ x", "--family multinomial --subset kind=='bus'", "categories, not 1"),
            ("kind ~ s(x)", "--family multinomial", "Use gam"),
            ("size ~ x", "--family beta", "response size"),
            ("size ~ x", "--family poisson --hurdle ~1", "response size"),
            ("count ~ x | z", "--family poisson --hurdle ~1", "takes no bar"),
            ("count ~ x", "--family poisson --hurdle count~z", "takes no response"),
            ("count ~ x", "--family poisson --hurdle ~1 --zero-inflation ~1", "only one of"),
            ("count ~ x", "--family poisson --dispersion ~z", "no dispersion"),
            ("count ~ x", "--family quasipoisson --hurdle ~z", "takes no second formula"),
            ("count ~ x", "--hurdle ~z", "not gaussian"),
            ("count ~ x", "--family poisson --hurdle ~1 --against-zero none", "not nested"),
            ("count ~ x", "--family poisson --hurdle ~z+x --against-zero ~time", "not nested"),
            ("count ~ x", "--family poisson --zero-inflation ~z --against-zero none", "no chi-squared"),
            ("count ~ x", "--family poisson --proportional-odds", "needs --family ordinal"),
            ("grade ~ x", "--family ordinal --vcov HC3", "need leverages"),
            ("grade ~ x", "--family ordinal --drop1 F", "Use LRT"),
        ]:
            self.assertIn(message, self.run_wilks("glm", formula, ROWS, *options.split(), status=2))
        for option in ["--firth", "--stream", "--trace", "--goodness-of-fit", "--cross-validate 3",
                       "--dose x=1", "--relativities", "--method fisher", "--test F"]:
            self.assertIn("does not apply", self.run_wilks(*MODELS[0], *option.split(), status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
