"""Saves, predicts and exports as a user does: saved_models_test.py WILKS DATA_DIRECTORY"""

import csv
import io
import json
import math
import os
import pty
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

WILKS, DATA = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
NASTY = ['*/ "q" \\', "=1+1", "é??/", "%$@{}"]
STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror"]
BINARY_LINKS = ["logit", "probit", "cauchit", "cloglog", "loglog"]
FITS = [
    ["lm", "y ~ poly(x, 3) * g + scale(z):odd + I(x - mean(x) > 0.123456789012345678) + sin(pi * z)", "--vcov", "HC3"],
    ["lm", "y ~ 0 + g + ordered(k) * poly(z, 2, raw = TRUE) + factor(k):g:x + `int` + `*/ ?`"],
    ["lm", "y ~ x + I(2 * x) + I(z %% 0.3) + I(z %/% 0.3) + round(x, 1) + pmin(x, z, 1) + log(z, 3) + I(-z^-1.5)"],
    ["lm", 'y ~ ifelse(x > 1 & !flag, g, "none") + I(g %in% c("a", "d") | k == 2) + I(g < "b") + is.na(gap)'],
    ["lm", 'y ~ as.numeric(factor(g)) + factor(k, levels = 3:1, labels = c("u", "v", "w")) + I(flag == TRUE):x'],
    ["lm", "y ~ 1"],
    ["lm", "y ~ splines::ns(x, 4) * flag + bs(z, knots = c(1, 1, 1.5), degree = 2) + ns(`int`, 1)"],
    ["lm", "y ~ 0 + bs(x, 5, intercept = TRUE) + C(g, helmert) * C(factor(k), poly, 1) + C(flag, SAS) + C(odd, sum)"],
    ["lm", "y ~ cut(x, quantile(x), include.lowest = TRUE) + cut(k, c(-Inf, 2, Inf), right = F) + cut(z, 3, FALSE)"],
    ["lm", "y ~ interaction(g, k / 2) + C(interaction(flag, cut(z, c(0, 1, 2)), sep = ''), sum)"],
    ["lm", "y ~ poly(x, z, degree = 2) + factor(k, labels = c('u', 'v', 'u')) + as.integer(5 * z) + unclass(g)"],
    ["lm", "y ~ qnorm(z / 2.01) + qlogis(`int`) + plogis(x, 1, 2) + pnorm(x) + as.character(k) + as.logical(flag)"],
    ["glm", 'count ~ relevel(factor(g), "b") + x + offset(log(z))', "--family", "negative-binomial:3"],
    *[["glm", "hit ~ x", "--family", "binomial", "--link", link] for link in BINARY_LINKS],
    *[["glm", "z ~ x", "--family", "gamma", "--link", link] for link in "inverse inverse-square sqrt".split()],
    ["spline", "y ~ exp(x)"],
    ["spline", "y ~ x", "--shape", "decreasing"],
    ["spline", "y ~ x", "--shape", "cyclic", "--limits", "0.25,2.25"],
    ["gam", "count ~ s(x, k = 6) + s(log(z), k = 5) + g", "--family", "poisson"],
    ["gam", "y ~ x + s(x, k = 5)"],
    ["gam", 'y ~ s(x, bs = "cc", limits = c(0, 1.5)) + s(z, by = g, k = 4) + s(`int`, by = x, k = 4) + (z || k:g)'],
    ["gam", 'y ~ te(x, z, `int`, k = 3:5, bs = c("cr", "cc", "cr")) + ti(x, z, k = 3, by = ordered(k)) + (1 | odd)'],
    ["net", "y ~ x + g", "--hidden", "3,2", "--skip", "--decay", "1", "--folds", "0"],
    ["net", "hit ~ 0 + g + x", "--family", "binomial", "--hidden", "2", "--activation", "logistic", "--decay", "1"],
    ["net", "y ~ x", "--hidden", "3", "--activation", "relu", "--decay", "0.1", "--folds", "0"],
    ["net", "count ~ x + offset(log(z))", "--family", "poisson", "--hidden", "0", "--decay", "1", "--folds", "0"],
]


def simulate_rows(count: int, x_limit: float) -> list[dict[str, Any]]:
    draw = random.Random(count)
    rows = []
    for _ in range(count):
        x, z = 1 + draw.uniform(-x_limit, x_limit), draw.uniform(0.5, 2)
        rows.append(
            {"x": x, "z": z, "g": draw.choice("abcd"), "k": draw.randint(1, 3), "odd": draw.choice(NASTY)}
            | {"flag": draw.choice(["TRUE", "FALSE"]), "gap": draw.choice([1, None]), "int": draw.random()}
            | {"*/ ?": draw.random(), "y": math.sin(3 * x) + draw.gauss(0, 0.3), "hit": int(draw.gauss(x, 1) > 1)}
            | {"count": int(draw.expovariate(1) * z * (2 + x))}
        )
    return rows


def parse_csv(text: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text.decode())))


def parse_numeric_csv(text: bytes) -> list[dict[str, float | None]]:
    return [{key: float(cell) if cell else None for key, cell in row.items()} for row in parse_csv(text)]


def format_c_value(value: Any, is_text: bool) -> str:
    if value is None:
        return "0" if is_text else "NAN"
    return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"' if is_text else repr(value)


class SavedModels(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.fresh = simulate_rows(12, 1.3)
        self.fresh[3] |= {"x": None}
        self.fresh[5] |= {"g": None}
        for name, rows in [("old.csv", simulate_rows(150, 1)), ("new.csv", self.fresh)]:
            with open(self.directory / name, "w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)

    def run_wilks(self, *arguments: str | Path, stdin: bytes = b"", status: int = 0) -> bytes:
        run = subprocess.run([WILKS, *arguments], cwd=self.directory, input=stdin, capture_output=True, check=False)
        self.assertEqual(run.returncode, status, (arguments, run.stderr))
        if status == 0:
            self.assertEqual(run.stderr, b"")
        return run.stderr if status == 2 else run.stdout

    def generate_caller(self, prefix: str, header: str) -> str:
        """C that prints the header's prediction for each new row."""
        members = re.findall(r"^  (const char \*|\w+ )(\w+);  // (.*)$", header, re.MULTILINE)
        lines = []
        for row in self.fresh:
            values = [
                f"({kind}){format_c_value(row[json.loads(name.replace(chr(92) + '?', '?'))], '*' in kind)}"
                for kind, _, name in members
            ]
            literal = f"&({prefix}_row){{{', '.join(values) or 0}}}"
            lines.append(f'printf("%.17g\\n", (double){prefix}_predict({literal}));\n')
        return "".join(lines)

    def test_saved_and_exported_predictions_match_the_fit(self) -> None:
        includes, calls, expected = "#include <stdio.h>\n", "", []
        for number, (kind, formula, *options) in enumerate(FITS):
            options += ["--predict", "new.csv", "--save", "m.json", "--json"]
            report = self.run_wilks(kind, formula, "old.csv", *options)
            own = json.loads(report)["predictions"]
            self.assertEqual(parse_numeric_csv(self.run_wilks("predict", "m.json", "new.csv")), own, formula)
            for prefix, tolerance in [(f"d{number}", 1e-11), (f"f{number}", 2e-4)]:
                flags = ["--float"] if prefix[0] == "f" else []
                header = self.run_wilks("export", "m.json", "--prefix", prefix, *flags).decode("ascii")
                (self.directory / f"{prefix}.h").write_text(header)
                includes += f'#include "{prefix}.h"\n'
                calls += self.generate_caller(prefix, header)
                expected += [(row["fit"], tolerance, formula) for row in own]
        (self.directory / "main.c").write_text(f"{includes}int main(void) {{\n{calls}}}\n")
        subprocess.run(["cc", *STRICT_C, "main.c", "-o", "main", "-lm"], cwd=self.directory, check=True)
        printed = subprocess.check_output([self.directory / "main"]).split()
        for text, (fit, tolerance, formula) in zip(printed, expected, strict=True):
            if fit is None:
                self.assertTrue(math.isnan(float(text)), formula)
            else:
                self.assertAlmostEqual(float(text), fit, delta=tolerance * (1 + abs(fit)), msg=formula)

    def test_options_of_predict(self) -> None:
        for fit, options in [
            (["lm", "y ~ x", "old.csv"], ["--interval", "prediction", "--level", "0.8"]),
            (["glm", "hit ~ x", "old.csv", "--family", "binomial"], ["--scale", "link"]),
        ]:
            own = json.loads(self.run_wilks(*fit, "--predict", "new.csv", *options, "--save", "m.json", "--json"))
            again = json.loads(self.run_wilks("predict", "m.json", "new.csv", *options, "--json"))
            self.assertEqual(again, {"predictions": own["predictions"]})
        kept = parse_csv(self.run_wilks("predict", "m.json", "-", "--keep", "@id",
                                        stdin=b"@id,x\n=1+1,1\n-3,1\n007,\n"))
        self.assertEqual([row["'@id"] for row in kept], ["'=1+1", "-3", "007"])
        self.assertEqual(kept[2]["fit"], "")

    def test_keep_preserves_cell_text(self) -> None:
        self.run_wilks("lm", "y ~ x", "old.csv", "--save", "m.json")
        rows = [["00501", "NA"], ["NA", "00501"], ["1.50", "1e3"], ["", "n/a"], ["2", "12345678901234567890"]]
        text = "x,id\n" + "".join(",".join(row) + "\n" for row in rows)
        (self.directory / "ids.csv").write_text(text)
        expected = parse_csv(self.run_wilks("predict", "m.json", "ids.csv"))
        for path in ["ids.csv", "-"]:
            actual = parse_csv(self.run_wilks("predict", "m.json", path, "--keep", "x,id", stdin=text.encode()))
            self.assertEqual([[row.pop("x"), row.pop("id")] for row in actual], rows)
            self.assertEqual(actual, expected)
        self.assertIn(b'"id"', self.run_wilks("predict", "m.json", "ids.csv", "--keep", "idd", status=2))
        self.run_wilks("lm", "y ~ 1", "old.csv", "--save", "mean.json")
        self.assertEqual(len(parse_csv(self.run_wilks("predict", "mean.json", "ids.csv", "--keep", "id"))), len(rows))
        all_empty = parse_csv(self.run_wilks("predict", "m.json", "-", "--keep", "id", stdin=b"x,id\n1,\n2,\n"))
        self.assertEqual([row["id"] for row in all_empty], ["", ""])
        with_commas = parse_csv(self.run_wilks("predict", "m.json", "-", "--keep", "x",
                                               stdin=b"x;id\n-1,50;a\n2,25;b\n"))
        self.assertEqual([row["x"] for row in with_commas], ["-1,50", "2,25"])

    def test_float_export_rejects_unresolvable_input(self) -> None:
        rows = "t,y\n" + "".join(f"{1_700_000_000 + 300 * k},{k % 7 + k}\n" for k in range(30))
        for kind, *options in [["lm"], ["spline", "--knots=4"], ["net", "--hidden=0", "--decay=1", "--folds=0"]]:
            self.run_wilks(kind, "y ~ t", "-", *options, "--save", "m.json", stdin=rows.encode())
            self.assertIn(b"float cannot resolve", self.run_wilks("export", "m.json", "--float", status=2))
            self.run_wilks("export", "m.json")

    def test_a_level_that_looks_like_a_number_stays_text(self) -> None:
        self.run_wilks("lm", "y ~ factor(g)", "-", "--save", "m.json", stdin=b"y,g\n1,01\n5,1\n7,a\n8,a\n")
        alone, among = (self.run_wilks("predict", "m.json", "-", stdin=rows) for rows in (b"g\n01\n", b"g\n01\n1\na\n"))
        self.assertEqual(parse_numeric_csv(alone)[0], parse_numeric_csv(among)[0])

    def test_saved_model_preserves_separation_limits(self) -> None:
        table = DATA / "endometrial.csv"
        self.run_wilks("glm", "HG ~ NV + EH", table, "--family", "binomial", "--save", "m.json", status=3)
        rows = parse_numeric_csv(self.run_wilks("predict", "m.json", "-", "--scale", "link",
                                                stdin=b"NV,EH\n1,1\n0,1\n"))
        self.assertEqual([math.isinf(row["fit"] or 0) for row in rows], [True, False])
        self.assertIn(b"--firth", self.run_wilks("export", "m.json", status=2))

    def test_export_of_version_1_has_no_training_cell(self) -> None:
        model = json.loads((DATA / "models/v1/lm.json").read_text())
        cell = next(center for center in model["regression"]["center"] if center != 0)
        self.assertNotIn(f"{abs(cell):.12f}"[:9].encode(), self.run_wilks("export", DATA / "models/v1/lm.json"))

    def test_files_of_every_version_still_predict(self) -> None:
        models = sorted((DATA / "models").glob("v*/*.json"))
        self.assertEqual([model.stem for model in models], ["gam", "glm", "lm", "net", "separated", "spline"] * 2)
        for model in models:
            found = parse_numeric_csv(self.run_wilks("predict", model, DATA / "models/rows.csv"))
            expected = parse_numeric_csv((DATA / "models/predictions" / f"{model.stem}.csv").read_bytes())
            for row, expected_row in zip(found, expected, strict=True):
                for key, value in expected_row.items():
                    self.assertAlmostEqual(row[key], value, places=9, msg=model.stem)  # type: ignore[arg-type, misc]

    def test_corrupt_file_error_names_the_field(self) -> None:
        for name, old, new, message in [
            ("lm", '"version": 1', '"version": 3', "newer release"),
            ("lm", '"wilks-model"', '"other"', "not a model file"),
            ("lm", '"coefficients": [', '"coefficients": [1, ', "regression.coefficients has"),
            ("lm", '"variables": [0]', '"variables": [9]', "out of range"),
            ("lm", '"width": 2', '"width": 1e18', "an integer"),
            ("lm", '"identity"', '"cube"', "link is not"),
            ("lm", '"design"', '"deep": ' + "[" * 10**5, "nesting"),
            ("lm", "\n}", "", "truncated"),
            ("gam", '"knots": [', '"knots": [1e9, ', "increasing"),
            ("spline", '"slopes"', '"slope"', "spline.slopes is missing"),
            ("net", '"skip": [', '"skip": [0, ', "network.skip has"),
        ]:
            text = (DATA / f"models/v1/{name}.json").read_text()
            self.assertIn(message.encode(), self.run_wilks("export", "-",
                                                           stdin=text.replace(old, new).encode(), status=2))

    def test_failed_save_preserves_input_and_existing_model(self) -> None:
        table, model = self.directory / "old.csv", self.directory / "m.json"
        rows = table.read_bytes()
        (self.directory / "link.csv").symlink_to(table)
        self.assertIn(b"another name", self.run_wilks("lm", "y ~ x", "old.csv", "--save", "link.csv", status=2))
        self.assertEqual(table.read_bytes(), rows)
        model.write_text("old")
        with_full_disk = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", str(WILKS)]
        command = [*with_full_disk, "spline", "y ~ x", "old.csv", "--save", "m.json"]
        run = subprocess.run(command, cwd=self.directory, capture_output=True, check=False)
        self.assertIn(b"Cannot write", run.stderr)
        self.assertEqual(model.read_text(), "old")
        self.assertEqual(list(self.directory.glob(".*")), [])

    def test_progress_is_shown_and_cleared_on_a_terminal(self) -> None:
        screen, terminal = pty.openpty()
        command = [str(WILKS), "lm", "dist ~ speed", "-"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal) as run:
            os.close(terminal)
            shown = os.read(screen, 4096)
            run.communicate((DATA / "cars.csv").read_bytes())
        self.assertRegex(shown, rb"^Reading \(\d+\.\d s\)\r")
        self.assertRegex(shown + os.read(screen, 65536), rb"\r +\r$")
        os.close(screen)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
