"""``cluster=`` in a survival model, which is kept as a ``cluster()`` term of the formula."""

import re
from collections.abc import Container, Mapping

import pandas as pd

from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Env, PerRow
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import Terms

_GIVEN = ".cluster"


def with_cluster(formula: str, data: Data, cluster: PerRow, env: Env) -> tuple[str, Env]:
    """The formula with the term, and ``env`` with any values that are no column of the data."""
    if cluster is None or not (isinstance(formula, str) and isinstance(env, Mapping | None)):
        return formula, env
    if isinstance(cluster, pd.Series) and isinstance(data, pd.DataFrame):
        name = str(cluster.name)
        cluster = name if name in data and cluster.equals(data[name]) else cluster
    if isinstance(cluster, str):
        name = cluster[1:].strip() if cluster.startswith("~") else quote_name(cluster)
        return f"{formula} + cluster({name})", env
    if not pd.api.types.is_list_like(cluster, allow_sets=False):
        raise DataError('cluster= names a column, as in cluster="id", or has a value for each row.')
    return f"{formula} + cluster({_GIVEN})", {**(env or {}), _GIVEN: cluster}


def keeping_cluster(old: Terms, change: str | None, arguments: Container[str]) -> str | None:
    """The formula for ``update``. As in R, clusters stay unless the change speaks of them."""
    terms = [part.node.text for part in old.groupings if part.kind == "cluster"]
    if not terms or not isinstance(change, str | None) or re.search(r"\bcluster *\(", change or ""):
        return change
    return f"{change or '. ~ .'} {'-' if 'cluster' in arguments else '+'} {terms[0]}"
