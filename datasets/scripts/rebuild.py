"""Write the bundled data sets again, byte for byte: python datasets/scripts/rebuild.py [Heart.csv]

Needs pip, to download the ISLP wheel, and Rscript, for USArrests. The wheel lacks Heart, which is
written only if you give the path of the file from the book's website.
"""

import hashlib
import io
import lzma
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from islr_py.data.bundled import EXACT_FLOATS

FOLDER = Path(__file__).parent.parent
WHEEL = "ISLP==0.6.0"
WHEEL_SHA256 = "ca772cecca1747a2f84ee799a5503ddddbdf0e98f90c235494790c1d036c694b"


def download_wheel() -> zipfile.Path:
    """The wheel's data folder, held in memory."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, WHEEL], check=True)
        content = next(Path(folder).glob("*.whl")).read_bytes()
    if hashlib.sha256(content).hexdigest() != WHEEL_SHA256:
        sys.exit(f"The download of {WHEEL} does not have the expected checksum.")
    return zipfile.Path(io.BytesIO(content), "ISLP/data/")


def read(wheel: zipfile.Path, name: str) -> pd.DataFrame:
    content = io.BytesIO((wheel / f"{name}.csv").read_bytes())
    return pd.read_csv(content, skipinitialspace=True, **EXACT_FLOATS)


def khan(wheel: zipfile.Path) -> pd.DataFrame:
    parts = []
    for part in ("train", "test"):
        labels = pd.DataFrame({"y": read(wheel, f"Khan_y{part}")["x"], "set": part})
        parts.append(labels.join(read(wheel, f"Khan_x{part}")))
    return pd.concat(parts)


def nci60(wheel: zipfile.Path) -> pd.DataFrame:
    genes = pd.DataFrame(np.load(io.BytesIO((wheel / "NCI60data.npy").read_bytes())))
    genes.columns = [f"V{position + 1}" for position in genes.columns]
    return read(wheel, "NCI60labs").set_axis(["labs"], axis=1).join(genes)


def us_arrests() -> pd.DataFrame:
    code = "write.csv(cbind(State = rownames(USArrests), USArrests), row.names = FALSE)"
    printed = subprocess.run(["Rscript", "-e", code], check=True, capture_output=True).stdout
    return pd.read_csv(io.BytesIO(printed), **EXACT_FLOATS)


def shortest(value: float) -> str:
    """The short decimal that the wheel missed by a rounding error, as in 2.6239999999999997.

    Values that were equal in the original must stay equal: ties matter to KNN and trees.
    """
    rounded = float(f"{value:.11g}")
    return repr(rounded if abs(rounded - value) <= 2 * np.spacing(abs(value)) else float(value))


def main() -> None:
    wheel = download_wheel()
    assembled = {"Khan": khan(wheel), "NCI60": nci60(wheel), "USArrests": us_arrests()}
    names = set(tomllib.loads((FOLDER / "catalogue.toml").read_text(encoding="utf-8"))) - {"Heart"}
    if sys.argv[1:]:
        assembled["Heart"] = pd.read_csv(sys.argv[1], index_col=0, **EXACT_FLOATS)
    for name in names | set(assembled):
        frame = assembled[name] if name in assembled else read(wheel, name)
        text = frame.to_csv(index=False, lineterminator="\n", float_format=shortest)
        (FOLDER / f"{name}.csv.xz").write_bytes(lzma.compress(text.encode()))


if __name__ == "__main__":
    main()
