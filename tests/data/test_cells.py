"""Long whole numbers, zoned times and durations keep their meaning in a text file."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, coef, lm, nobs, read_data


@pytest.fixture
def column(tmp_path):
    def read_column(cells, **options):
        (tmp_path / "t.csv").write_text("x;y\n" + "".join(f"{cell};1\n" for cell in cells))
        return read_data(tmp_path / "t.csv", **options).x

    return read_column


@pytest.mark.parametrize("spelling", ["{}", "{:,}", "{:+}", "{}.0"])
@pytest.mark.parametrize("base", [2**53, -(2**53) - 4, -(2**63), 2**63 - 2, 2**64 - 2, -(10**30)])
def test_long_whole_numbers_stay_exact(column, base, spelling):
    ids = [base, base + 1, base + 2, 7]
    cells = list(map(spelling.format, ids))
    assert column(cells).tolist() == ids
    with_gap = column(["NA", *cells])
    assert pd.isna(with_gap[0])
    assert with_gap.tolist()[1:] == ids


def test_other_large_numbers(column):
    assert column(["1e+17", 10**17 + 1]).tolist() == [10**17, 10**17 + 1]
    assert column(["9.007.199.254.740.993", "1.000"]).tolist() == [2**53 + 1, 1000]
    assert column([-1, 2**63 + 1]).tolist() == [-1, 2**63 + 1]
    assert column(["1" * 400]).tolist() == ["1" * 400]
    for cells in (["6.02e23", 1], [2**60, 0.5], [2**60, "Inf"], [1, "NA"]):
        assert column(cells).dtype == np.float64


@pytest.mark.parametrize("days", [20, 400])
@pytest.mark.parametrize(
    "zone",
    ["Europe/Berlin", "Europe/London", "America/Halifax", "Australia/Adelaide", "Asia/Tokyo"],
)
def test_zoned_times_keep_their_clock_and_their_instant(column, zone, days):
    times = pd.Series(pd.date_range("2023-12-25", periods=days, tz=zone))
    found = column([*times, "NA"])[:-1]
    assert found.dt.tz_localize(None).tolist() == times.dt.tz_localize(None).tolist()
    assert pd.to_datetime(found, utc=True).tolist() == times.tolist()


@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f%z", {}),
        ("%d/%m/%Y %H:%M %z", {}),
        ("%Y%m%d %H%M%z", {"date_format": "%Y%m%d %H%M%z"}),
    ],
)
def test_the_hour_that_comes_twice(column, spelling, options):
    times = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Berlin")
    found = column(times.strftime(spelling), **options)
    assert found.tolist() == times.tolist()
    assert found.dt.hour.tolist() == [0, 1, 2, 2, 3, 4]


def test_times_from_several_zones_keep_their_instants(column):
    with pytest.warns(IslrWarning, match="not all from one time zone.*in UTC"):
        arrival = column(["2024-01-01T12:00:00-05:00", "2024-01-01T23:00:00+01:00"])
    for utc in ("Z", "+00:00"):
        departure = column([f"2024-01-01T09:00:00{utc}", f"2024-01-01T15:00:00{utc}"])
        assert ((arrival - departure) / pd.Timedelta(hours=1)).tolist() == [8, 7]


def test_times_that_only_partly_have_offsets_keep_their_own_clocks(column):
    with pytest.warns(IslrWarning, match="Only some times"):
        found = column(["2024-01-01 00:00:00+01:00", "2024-01-01 23:30:00"])
    assert found.tolist() == [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 23, 30)]


FEW_DURATIONS = pytest.mark.filterwarnings("ignore:.*read as durations")


@FEW_DURATIONS
@pytest.mark.parametrize(
    ("cells", "options", "minutes"),
    [
        (["0 days 00:30:00", "-1 days +23:00:00", "2 days 00:00:01.5"], {}, [30, -60, 2880.025]),
        (["00:30:00", "-1 day, 23:00:00", "1 days"], {}, [30, -60, 1440]),
        (["00:30:00", "36:00:00", "-00:15:00"], {}, [30, 2160, -15]),
        (["12:30 AM", "12:30 PM", "1:00 pm"], {"date_format": "%I:%M %p"}, [30, 750, 780]),
        (["1:30", "02:00"], {"date_format": "%H:%M"}, [90, 120]),
        (["1:30", "02:00"], {"date_format": "%M:%S"}, [1.5, 2]),
    ],
)
def test_durations_and_times_of_day(column, cells, options, minutes):
    found = column([*cells, ""], **options) / pd.Timedelta(minutes=1)
    np.testing.assert_array_equal(found, [*minutes, np.nan])


@FEW_DURATIONS
def test_a_duration_saved_by_pandas_has_one_slope_per_day(tmp_path):
    hours = np.array([1, 2, 4, 30])
    frame = pd.DataFrame(
        {"t": pd.to_timedelta(hours, unit="h"), "y": 3 + hours + [1, -1.5, 0.5, 0]}
    )
    frame.to_csv(tmp_path / "t.csv")
    assert coef(lm("y ~ t", tmp_path / "t.csv")).tolist() == pytest.approx([3, 24])


def test_text_that_may_or_may_not_be_durations(column):
    assert column(["1:10", "1:20"]).tolist() == ["1:10", "1:20"]
    with pytest.warns(IslrWarning, match=r"stays text.*%H:%M.*%M:%S"):
        assert column([f"{n}:30" for n in range(6)])[0] == "0:30"
    with pytest.warns(IslrWarning, match=r"read as durations.*factor"):
        assert column(["7 days", "14 days"]).dt.days.tolist() == [7, 14]
    with pytest.warns(IslrWarning, match=r"read as durations.*factor"):
        assert column(["09:00:00", "13:00:00"]).dt.seconds.tolist() == [9 * 3600, 13 * 3600]
    with pytest.warns(IslrWarning, match=r"stays text.*%I:%M %p"):
        assert column([f"{n}:30 PM" for n in range(1, 7)])[0] == "1:30 PM"
    times = column([*(f"2:1{n}:00" for n in range(6)), "DNF"])
    with pytest.raises(DataError, match=r"durations stored as text.*'DNF'"):
        lm("y ~ t", {"t": times, "y": range(7)})


@pytest.mark.parametrize(
    ("file", "slots"),
    [
        ("t.csv", ["9:00 AM", "1:00 PM", "5:00 PM"]),
        ("t.xlsx", ["9:00 AM", "1:00 PM", "5:00 PM"]),
        ("t.xlsx", ["09:00:00", "13:00:00", "17:00:00"]),
    ],
)
def test_clock_labels_are_groups_and_new_data_takes_either_form(tmp_path, file, slots):
    labels = pd.DataFrame({"t": slots * 2, "y": [-1, 9, -1, 1, 11, 1]})
    times = labels.assign(t=pd.to_timedelta([9, 13, 17] * 2, unit="h"))
    (labels.to_csv if file == "t.csv" else labels.to_excel)(tmp_path / file, index=False)
    groups, line = lm("y ~ t", tmp_path / file), lm("I(24 * t + y) ~ t", times)
    for new in (labels[:3], times[:3]):
        assert groups.predict(new).tolist() == pytest.approx([0, 10, 0])
        assert line.predict(new).tolist() == pytest.approx(np.array([9, 13, 17]) + 10 / 3)


def test_a_zoned_frame_and_its_text_give_one_fit(tmp_path):
    times = pd.date_range("2023-10-02", periods=28 * 7, tz="Europe/Berlin")
    # 2 October 2023 was a Monday. The weeks' errors cancel in pairs.
    day, errors = np.arange(len(times)), np.repeat([1, -1] * 14, 7)
    frame = pd.DataFrame({"t": times, "y": 10.0 * (day % 7 == 0) + errors})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    effects = coef(lm("y ~ weekdays(t)", path))
    assert effects[effects.abs() > 1e-9].to_dict() == pytest.approx({"weekdays(t)Monday": 10})
    assert nobs(lm("y ~ t", path, subset='t >= "2024-01-01"')) == len(times) - 91
    assert nobs(lm("y ~ t", path, subset='t >= "2024-04-01"')) == 14
    pd.testing.assert_series_equal(coef(lm("y ~ t", path)), coef(lm("y ~ t", frame)))


@pytest.mark.parametrize("base", [2**60, -(2**60), 2**63, 10**30])
def test_long_ids_in_a_file_are_separate_levels(tmp_path, base):
    rows = [f"{base + n},{n + error}" for n in range(3) for error in (-0.5, 0.5)]
    (tmp_path / "t.csv").write_text("\n".join(["id,y", *rows, "NA,9"]))
    expected = {"(Intercept)": 0, **{f"factor(id){base + n}": n for n in (1, 2)}}
    assert coef(lm("y ~ factor(id)", tmp_path / "t.csv")).to_dict() == pytest.approx(expected)
