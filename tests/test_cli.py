import inspect
import os
import shlex
import subprocess
import sys
import warnings

import pytest

import islr_py as islr
from islr_py.cli import command as cli
from islr_py.cli.model_command import model_parser
from islr_py.cli.options import with_options
from islr_py.reporting import pdf

CARS = islr.load_data("Auto").to_csv(index=False, lineterminator="\n")
LM = ["lm", "mpg ~ horsepower", "cars.csv"]
SALES, SHELF, URBAN = "Sales ~ Price + Age", "ShelveLoc ~ Price + Sales", "Urban ~ Price + Age"

# The command's model, formula and options, and the keywords that they stand for.
COMMANDS = [
    (
        "lm",
        "Sales ~ ShelveLoc",
        "--subset Age>40 --weights 1/Price --contrasts ShelveLoc=sum",
        {"subset": "Age>40", "weights": "1/Price", "contrasts": {"ShelveLoc": "sum"}},
    ),
    ("glm", URBAN, "--family binomial --link probit", {"family": "binomial", "link": "probit"}),
    ("glm-nb", "Advertising ~ US", "--link sqrt", {"link": "sqrt"}),
    ("multinom", SHELF, "--maxit 50", {"maxit": 50}),
    ("rlm", "Sales ~ Price + US", "--method MM", {"method": "MM"}),
    ("polr", "ordered(Education) ~ Age + US", "--method probit", {"method": "probit"}),
    ("lda", URBAN, "--prior 0.2,0.8", {"prior": [0.2, 0.8]}),
    ("lda", "I(Age > 50) ~ Price", "--prior TRUE=0.8,FALSE=0.2", {"prior": [0.2, 0.8]}),
    ("qda", URBAN, "--prior Yes=0.8,No=0.2", {"prior": [0.2, 0.8]}),
    ("naive_bayes", "Urban ~ US", "--laplace 2", {"laplace": 2}),
    ("knn", URBAN, "-k 3 --scale", {"k": 3, "scale": True}),
    (
        "regsubsets",
        "Sales ~ poly(Price,2) + Age + Income",
        "--force-in 'poly(Price, 2),Age'",
        {"force_in": ["poly(Price, 2)", "Age"]},
    ),
    ("aov", "Sales ~ ShelveLoc", "", {}),
    ("glmnet", SALES, "--alpha 0.5 --lambda 1,0.1", {"alpha": 0.5, "lambda_": [1, 0.1]}),
    ("ridge", SALES, "--lambda_ 2 --no-standardize", {"lambda_": 2, "standardize": False}),
    ("lasso", SALES, "--penalty-factor Age=0", {"penalty_factor": {"Age": 0}}),
    ("cv.glmnet", SALES, "--nfolds 3 --nlambda=9", {"nfolds": 3, "nlambda": 9}),
    ("pcr", SALES, "--validation CV", {"validation": "CV"}),
    ("plsr", SALES, "--ncomp 1", {"ncomp": 1}),
    ("smooth-spline", "Sales ~ Price", "--df 4.5", {"df": 4.5}),
    ("loess", "Sales ~ Price", "--span 0.5", {"span": 0.5}),
    ("gam", "Urban ~ s(Price, 3)", "--family binomial", {"family": "binomial"}),
    ("tree", SALES, "--mindev 0.05", {"mindev": 0.05}),
    ("bagging", SALES, "--ntree 10", {"ntree": 10}),
    ("random-forest", SHELF, "--ntree 10 --mtry 1", {"ntree": 10, "mtry": 1}),
    ("gbm", SALES, "--n.trees 10 --bag_fraction 0.8", {"n_trees": 10, "bag_fraction": 0.8}),
    ("bart", SALES, "--ntree 5 --ndpost 20 --nskip 5", {"ntree": 5, "ndpost": 20, "nskip": 5}),
    ("svm", URBAN, "--coef0 -1 --class-weights No=3", {"coef0": -1, "class_weights": {"No": 3}}),
    ("survfit", "Surv(Sales, Age > 40) ~ US", "--conf-type plain", {"conf_type": "plain"}),
    ("survdiff", "Surv(Sales, Age > 40) ~ US", "--rho 1", {"rho": 1}),
    ("coxph", "Surv(Sales, Age > 40) ~ US", "--ties breslow", {"ties": "breslow"}),
    ("lmer", "Sales ~ Price + (1 | ShelveLoc)", "", {}),
    ("glmer", "US ~ Price + (1 | Age)", "--family binomial", {"family": "binomial"}),
    ("prcomp", "~ Price + Age", "--scale", {"scale": True}),
    ("kmeans", "~ Price + Age", "--centers 3", {"centers": 3}),
    ("hclust", "~ Price + Age", "--method average", {"method": "average"}),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cars.csv").write_text(CARS, encoding="utf-8")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run_command(*arguments):
        try:
            status = cli.main(arguments)
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run_command


def function_name(command):
    return command.replace("-", "_").replace(".", "_")


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize(
    ("model", "formula", "options", "keywords"), COMMANDS, ids=[row[0] for row in COMMANDS]
)
def test_a_command_prints_what_the_function_gives(run, model, formula, options, keywords):
    status, out, _ = run(model, formula, "Carseats", "--seed", "3", *shlex.split(options))
    islr.set_seed(3)
    fit = getattr(islr, function_name(model))(formula, islr.load_data("Carseats"), **keywords)
    assert (status, out.rstrip()) == (0, str(fit.summary()).rstrip())


def test_every_formula_model_has_a_command():
    takes_weights = {
        name
        for name in islr.__all__
        if inspect.isfunction(function := getattr(islr, name))
        and list(parameters := inspect.signature(function).parameters)[:1] == ["formula"]
        and "weights" in parameters
    }
    assert takes_weights <= set(cli.MODELS) == {function_name(row[0]) for row in COMMANDS}


@pytest.mark.parametrize("model", cli.MODELS)
def test_every_option_has_help(run, model):
    status, out, _ = run(model, "--help")
    assert (status, "--subset" in out, "--encoding" in out, "`" in out) == (0, True, True, False)
    actions = model_parser(getattr(islr, model))._actions
    assert [a.dest for a in actions if not a.help.partition("Default:")[0].strip()] == []


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (LM, "39.935861 0.717499"),
        (["glm", "default ~ balance", "Default", "--family", "binomial"], "5.499e-03"),
        ([*LM, "--check", "--order", "year"], "order of year"),
        (["prcomp", "~ .", "USArrests", "--check"], "scale=True"),
        (["help", "glm"], "--family"),
        (["data"], "Carseats"),
        (["data", "Auto"], "horsepower"),
        (["--version"], "islr 0."),
        ([], "random-forest"),
    ],
)
def test_what_is_printed(run, arguments, text):
    status, out, err = run(*arguments)
    assert (status, text in " ".join(out.split()), err) == (0, True, "")


def test_the_readers_options_reach_both_files(run, folder):
    rows = "y\tgröße\n1,000\t1\n3,000\t2\n-99\t7\n5,000\t3\n"
    (folder / "a.txt").write_bytes(f"{rows}9,000\t4\n".encode("cp1252"))
    (folder / "b.txt").write_bytes(f"{rows}9,000\t4\n".encode("cp1252"))
    options = r"--sep \t --decimal , --encoding cp1252 --na -99 --nrows 4 --test b.txt"
    status, out, err = run("lm", "y ~ größe", "a.txt", *options.split())
    assert (status, out.splitlines()[-1]) == (0, "Test mean squared error: 1")
    assert err == "islr: Warning: Left out: 1 row with a missing value or no prediction.\n"


def test_a_file_comes_before_a_bundled_set(run, folder):
    (folder / "Auto").write_text("y,x\n1,1\n2,3\n4,4\n")
    assert run("lm", "y ~ x", "Auto")[0] == 0


def test_a_note_is_shown_once(run):
    status, out, err = run("lm", "mpg ~ year + year^2", "Auto")
    assert (status, out.count("I(year^2)"), err) == (0, 1, "")


def test_a_test_file_is_scored_with_a_warning_if_it_trained_the_model(run):
    status, out, err = run(*LM, "--test", "Auto")
    assert (status, "Test mean squared error: 23.94366" in out, "392" in err) == (0, True, True)


def test_a_test_file_is_scored_under_the_weights_if_it_has_them(run, folder):
    (folder / "train.csv").write_text("y,n\n0,1\n4,3\n")
    (folder / "test.csv").write_text("y,n\n1,1\n6,4\n")
    (folder / "plain.csv").write_text("y,m\n1,1\n6,4\n")
    command = "lm", "y ~ 1", "train.csv", "--weights", "n", "--test"
    # The prediction is 3, so the squared errors are 4 and 9.
    assert "error: 8\n" in run(*command, "test.csv")[1]
    _, out, err = run(*command, "plain.csv")
    assert ("error: 6.5\n" in out, "counts once" in err) == (True, True)


def test_the_reports_options_reach_it(run, monkeypatch):
    given = {}
    monkeypatch.setattr("islr_py.report", lambda _, path, **keywords: given.update(keywords))
    options = "-o r.html --focus a,b --vcov HC3 --level .9 --no-rows --label 'c=n = 1'"
    run(*LM, *shlex.split(options), "--labels", "a=Price, in $,b=Size (m, ft=3)")
    labels = {"c": "n = 1", "a": "Price, in $", "b": "Size (m, ft=3)"}
    assert given == dict(focus=["a", "b"], vcov="HC3", level=0.9, rows=False, labels=labels)  # noqa: C408


def test_a_report_is_written(run, folder):
    (folder / "house.css").write_text("h1 { color: teal }")
    options = "-o cars.html --title 'Fuel & power' --teach --test Auto --order year --css house.css"
    status, out, err = run(*LM, *shlex.split(options))
    assert (status, "Coefficients:" in out, err.splitlines()[-1]) == (0, True, "Wrote cars.html")
    page = (folder / "cars.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Fuel &amp; power", "order of <code>year", "color: teal"))


def test_a_pdf_is_written(run, folder):
    assert run("hclust", "~ .", "USArrests", "-o", "states.pdf")[0] == 0
    assert (folder / "states.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["random-forrest"], 2, "Did you mean 'random-forest'"),
        (LM[:2], 2, "required: DATA"),
        (["lm", "mpg", "~", "year", "Auto"], 2, "quotation marks"),
        (["glm", *LM[1:], "--famly", "binomial"], 2, "Did you mean '--family'"),
        (["knn", *LM[1:], "--scale", "TRUE"], 2, "takes no value"),
        ([*LM, "-o", "r.html", "--labels", "Miles"], 2, "--labels needs each variable's name"),
        ([*LM, "-o", "r.html", "--level", "95"], 1, "--level must"),
        (["knn", *LM[1:], "--weights", "year"], 2, "no option --weights"),
        (["kmeans", "~ mpg", "Auto"], 2, "required: --centers"),
        ([*LM, "--seed", "x"], 2, "--seed"),
        ([*LM, "--teach"], 2, "add -o"),
        ([*LM, "--order", "year"], 2, "add --check"),
        ([*LM, "--contrasts", "sum"], 2, "region=sum"),
        (["lm", "cars.csv", "mpg ~ year"], 2, "formula comes before"),
        (["glm", URBAN, "Carseats"], 1, 'Use --family "binomial"'),
        ([*LM, "--seed", "99999999999"], 1, "--seed must be"),
        (["gbm", *LM[1:], "--n-trees", "many"], 1, "--n-trees must be a finite number"),
        (["knn", *LM[1:], "-k", "2.5"], 1, "--k must be a whole number"),
        (["glm", *LM[1:], "--family", "binomal"], 1, "Did you mean 'binomial'"),
        (["lasso", *LM[1:], "--lambda", "__import__('os').mkdir('run')"], 1, "--lambda"),
        (["lm", "y ~ x", "car.csv"], 1, "Did you mean 'cars.csv'"),
        (["lm", "y ~ x", "auto"], 1, "Did you mean 'Auto'"),
        (["lm", "y ~ x", "Auto", "--sep", ";"], 1, "--sep is for files"),
        (["lm", "y ~ x", "latin.csv"], 1, '--encoding "cp1252"'),
        ([*LM, "--test", "none.csv"], 1, "no file 'none.csv'"),
        (["data", "Autos"], 1, "Did you mean 'Auto'"),
        # The formula is wrong too, which fitting would have reported.
        (["lm", "y ~ x", "Auto", "-o", "cars.csv"], 1, "must end in .html or .pdf"),
        (["lm", "y ~ x", "Auto", "-o", "nowhere/r.html"], 1, "no folder 'nowhere'"),
        (["lm", "y ~ x", "cars.csv", "-o", "link.html"], 1, "would overwrite the data"),
        (["lm", "y ~ x", "Auto", "--test", "cars.csv", "-o", "link.html"], 1, "would overwrite"),
    ],
)
def test_a_mistake_gives_one_line(run, folder, arguments, status, message):
    (folder / "latin.csv").write_bytes("x,y\né,1\n".encode("cp1252"))
    (folder / "link.html").hardlink_to("cars.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    found, out, err = run(*arguments)
    assert (found, out, len(err.splitlines())) == (status, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_formulas_mistake_has_a_caret(run):
    status, _, err = run("lm", "mpg ~ yeer", "Auto")
    assert (status, err.splitlines()[1:]) == (1, ["  mpg ~ yeer", "        ^^^^"])


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (islr.IslrError("A PDF needs Pango."), 1, "Pango"),
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 1, "memory"),
    ],
)
def test_trouble_outside_the_command_gives_one_line(run, monkeypatch, error, status, message):
    def fail():
        warnings.warn("Of no use once the command has failed.", stacklevel=1)
        raise error

    monkeypatch.setattr(pdf, "engine", fail)
    found, _, err = run(*LM, "-o", "cars.pdf")
    assert (found, message in err, len(err.splitlines())) == (status, True, 1)


def test_advice_is_respelt_but_the_users_text_is_not():
    message = "Level 'k=3' of ns(x, df=2): lower df= or use k=5."
    assert (
        with_options(message, ["k", "df"]) == "Level 'k=3' of ns(x, df=2): lower --df or use --k 5."
    )


def test_a_real_run_on_an_ascii_console():
    command = [sys.executable, "-m", "islr_py", *LM]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"0 '***' 0.001" in done.stdout


def test_a_real_run_into_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "islr_py", *LM]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_models_are_listed_in_the_readmes_order(run):
    out = run("--help")[1]
    places = [out.index(f"\n  {name} ") for name in ("lm", "lda", "ridge", "gam", "svm", "kmeans")]
    assert places == sorted(places)
    assert "Other:" not in out


def test_wording_is_read_from_a_file(run, folder):
    (folder / "words.toml").write_text('checks.nonlinearity.name = "Bendiness"')
    assert run(*LM, "-o", "cars.html", "--wording", "words.toml")[0] == 0
    assert "Bendiness" in (folder / "cars.html").read_text(encoding="utf-8")
    fit = islr.lm("mpg ~ horsepower", islr.load_data("Auto"))
    assert islr.check(fit).verdicts()[0].name != "Bendiness"
    assert run(*LM, "--check", "--wording", "none.toml")[0] == 1


@pytest.mark.parametrize("model", [("lm", "mpg ~ weight"), ("prcomp", "~ mpg + weight")])
def test_what_the_reader_left_out_is_in_the_report(run, folder, model):
    (folder / "titled.csv").write_text(f"Fuel survey\n\n{CARS}", encoding="utf-8")
    status, _, err = run(*model, "titled.csv", "-o", "cars.html")
    assert (status, err.count("Fuel survey")) == (0, 1)
    assert "Fuel survey" in (folder / "cars.html").read_text(encoding="utf-8")
