"""The manual's list of functions, topic by topic."""

from collections import Counter

import islr_py as islr
from docs.api_topics import names_by_topic, path_of, places

PUBLIC = ["df", "dt", *islr.__all__]


def test_every_public_name_is_in_exactly_one_topic():
    listed = Counter(name for names in names_by_topic().values() for name in names)
    assert listed == Counter(PUBLIC)


def test_each_place_has_one_topic_and_holds_a_public_name():
    paths = [f"{path_of(getattr(islr, name))}." for name in PUBLIC]
    named = [place for place, _ in places()]
    assert len(named) == len(set(named))
    assert [place for place in named if not any(p.startswith(f"{place}.") for p in paths)] == []


def test_a_model_comes_with_its_own_verbs():
    survival = {"coxph", "cox_zph", "survfit", "hazard_ratios"}
    assert survival <= set(names_by_topic()["Survival"])
