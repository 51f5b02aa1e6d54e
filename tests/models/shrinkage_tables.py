from tests.support import dataset


def table(name):
    """A data set by name; of Khan, the training rows."""
    data = dataset(name)
    if name != "Khan":
        return data
    return data[data.set == "train"].drop(columns="set").astype({"y": float})
