"""Writes a pandas frame as R would save the same table, so that tests need no R."""

import datetime as dt
import struct

import numpy as np
import pandas as pd

NA_INTEGER = -(2**31)
NULL = struct.pack(">i", 254)


def rds(frame):
    return b"X\n" + struct.pack(">3i", 2, 0x40503, 0x20300) + data_frame(frame)


def rdata(frame):
    return b"RDX2\nX\n" + struct.pack(">3i", 2, 0x40503, 0x20300) + pairs({"d": data_frame(frame)})


def data_frame(frame):
    attributes = {
        "names": text(frame.columns),
        "class": text(["data.frame"]),
        "row.names": integers([NA_INTEGER, -len(frame)]),
    }
    return vector(19, [column(values) for _, values in frame.items()], attributes)


def column(values):
    kind = pd.api.types.infer_dtype(values)
    if kind == "categorical":
        classes = ["ordered", "factor"] if values.cat.ordered else ["factor"]
        attributes = {"levels": text(map(str, values.cat.categories)), "class": text(classes)}
        return integers([code + 1 or NA_INTEGER for code in values.cat.codes], attributes)
    if kind == "string":
        return text(values)
    if kind == "integer" and values.max() >= 2**31:
        cells = [struct.pack(">q", -(2**63) if pd.isna(v) else v) for v in values]
        return vector(14, cells, {"class": text(["integer64"])})
    if kind in ("integer", "boolean"):
        codes = [NA_INTEGER if pd.isna(value) else int(value) for value in values]
        return integers(codes, code=10 if kind == "boolean" else 13)
    if kind == "date":
        return doubles(values, lambda day: (day - dt.date(1970, 1, 1)).days, ["Date"])
    if kind == "datetime64":
        zone = str(values.dt.tz or "UTC")
        return doubles(values, pd.Timestamp.timestamp, ["POSIXct", "POSIXt"], tzone=zone)
    if kind == "timedelta64":
        return doubles(values, lambda wait: wait / pd.Timedelta(days=1), ["difftime"], units="days")
    if kind == "time":
        return doubles(values, seconds_of_day, ["hms", "difftime"], units="secs")
    # R has no short floats: a user who types 0.2 there has the double nearest to it.
    return doubles(values.to_numpy(), lambda value: float(str(value)), [])


def seconds_of_day(time):
    return (time.hour * 60 + time.minute) * 60 + time.second


def doubles(values, convert, classes, **others):
    attributes = {name: text([value]) for name, value in others.items()}
    if classes:
        attributes["class"] = text(classes)
    cells = [struct.pack(">d", np.nan if pd.isna(v) else convert(v)) for v in values]
    return vector(14, cells, attributes)


def integers(values, attributes=None, code=13):
    return vector(code, [struct.pack(">i", value) for value in values], attributes)


def text(values):
    return vector(16, list(map(string, values)))


def string(value):
    if pd.isna(value):
        return struct.pack(">2i", 9, -1)
    return struct.pack(">2i", 9 | 1 << 15, len(value.encode())) + value.encode()


def vector(code, cells, attributes=None):
    # Bit 8 marks an object with a class, and bit 9 one with attributes.
    flags = code | (0b11 << 8 if attributes else 0)
    tail = pairs(attributes) if attributes else b""
    return struct.pack(">2i", flags, len(cells)) + b"".join(cells) + tail


def pairs(items):
    tagged_symbol = struct.pack(">2i", 2 | 1 << 10, 1)
    return b"".join(tagged_symbol + string(name) + item for name, item in items.items()) + NULL
