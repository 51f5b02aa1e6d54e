"""What a new process imports, and that nothing depends on what was imported before."""

import pickle
import subprocess
import sys

import islr_py as islr

AUTO = islr.load_data("Auto")


def run(code, folder):
    """What a new interpreter prints, and the modules that it ends with."""
    code += "\nimport sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", code],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    *lines, modules = done.stdout.splitlines()
    return "\n".join(lines), set(modules.split())


def models_among(modules):
    return {name.split(".")[2] for name in modules if name.startswith("islr_py.models.")}


def test_a_plain_import_offers_every_name_and_loads_no_library(tmp_path):
    text, modules = run("import islr_py; print(*dir(islr_py))", tmp_path)
    assert {"df", "dt", *islr.__all__} <= set(text.split())
    assert not modules & {"numpy", "pandas", "scipy", "islr_py.models"}


def test_the_packages_namespace_is_whole_when_it_is_asked_for(tmp_path):
    code = "import islr_py; islr_py.errors.DataError; print(eval('pnorm(0)', vars(islr_py)))"
    assert run(code, tmp_path)[0] == "0.5"


def test_a_report_from_the_shell_imports_only_what_it_needs(tmp_path):
    arguments = ["lm", "mpg ~ horsepower", "Auto", "-o", "r.html"]
    _, modules = run(f"from islr_py.cli.command import main; main({arguments})", tmp_path)
    assert "The checks found" in (tmp_path / "r.html").read_text("utf-8")
    assert models_among(modules) == {"lm", "shared"}
    libraries = "dask formulaic joblib matplotlib.pyplot narwhals sklearn statsmodels weasyprint"
    of_scipy = {"scipy.interpolate", "scipy.optimize", "scipy.stats"}
    ours = {"islr_py.assess.teaching.syllabus", "islr_py.reporting.papers"}
    assert not modules & {*libraries.split(), *of_scipy, *ours}


def test_a_saved_model_brings_in_its_own_code_and_no_other(tmp_path):
    fit = islr.ridge("mpg ~ weight + year", AUTO, lambda_=1)
    islr.save_model(fit, tmp_path / "m.islr")
    text, modules = run("from islr_py import load_model; print(load_model('m.islr'))", tmp_path)
    assert text == str(fit)
    assert models_among(modules) <= {"glmnet", "shared"}


def test_pickled_results_print_in_a_process_that_has_imported_nothing(tmp_path):
    fit = islr.lm("mpg ~ weight + factor(origin)", AUTO)
    results = [islr.emmeans(fit, "~ origin"), islr.avg_slopes(fit, "weight"), fit, islr.cv(fit, 2)]
    (tmp_path / "results").write_bytes(pickle.dumps(results))
    code = "import pickle; print(*pickle.load(open('results', 'rb')))"
    assert run(code, tmp_path)[0] == " ".join(map(str, results))


def test_a_users_model_keeps_its_name_when_ours_of_that_name_is_imported(tmp_path):
    code = """
from islr_py.interface import MODELS, Assumptions, Fit, declare
class Mine(Fit): pass
def ridge(formula, data): pass
declare(Mine, {ridge: "mine"}, responses=["numeric"], assumptions=Assumptions(["overfitting"]))
from islr_py import lasso
print(MODELS["ridge"].subject)"""
    assert run(code, tmp_path)[0] == "mine"


def test_the_package_can_be_reloaded_and_pickled_by_name(tmp_path):
    code = """
import importlib, cloudpickle, islr_py
print(cloudpickle.loads(cloudpickle.dumps(lambda: importlib.reload(islr_py).pnorm(0)))())"""
    assert run(code, tmp_path)[0] == "0.5"
