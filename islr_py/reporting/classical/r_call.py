"""A classical test's call, in R."""

from islr_py.inference.classical.study import Study
from islr_py.results.code import Code, RCall, r_value


def in_r(study: Study) -> RCall | None:
    """The same call in R, unless R cannot take the data in the form in which they were given."""
    name, terms = study.call.function.replace("_", "."), study.terms
    leading, options = list(study.call.leading), dict(study.call.without("seed", "data").keywords)
    subset = options.pop("subset", None)
    if not study.counts.empty:
        counts = study.counts.to_numpy().astype(int)
        leading = [counts.tolist() if counts.shape[1] > 1 else counts[:, 0].tolist()]
        if name in ("prop.test", "binom.test"):
            leading = [counts[:, 0].tolist(), counts.sum(axis=1).tolist()]
        is_plain = max(counts.shape) <= 12 and not isinstance(options.get("p"), dict | Code)
        return RCall(name, leading, options) if is_plain else None
    is_plain = type(subset) in (str, type(None)) and len(terms) <= 2
    if not is_plain or name == "permutation.test" or (study.group and len(leading) < 2):
        return None
    data = RCall("subset", [Code("data"), Code(subset)]) if subset else Code("data")
    if name == "pairwise.t.test":
        options.pop("conf_level", None)
    if "data" in study.call.keywords:  # One sample in a formula, and a distribution function.
        return RCall("with", [data, RCall(name, [Code(terms[0]), *leading[1:]], options)])
    if terms and name in ("t.test", "wilcox.test", "var.test", "oneway.test", "ks.test"):
        return RCall(name, [Code(leading[0]), data], options)
    if name == "shapiro.test" and study.is_paired:
        terms = ["({}) - ({})".format(*terms)]
    leading = [*map(Code, terms)] or leading
    if name == "oneway.test":
        leading = [Code(" ~ ".join(r_value(each, "x") for each in leading))]
    call = RCall(name, leading, options)
    if name == "levene.test":
        call = RCall("leveneTest", [leading[0], RCall("factor", leading[1:])], options, ["car"])
    return RCall("with", [data, call]) if terms else call
