"""``lm`` and ``glm`` on a table beyond memory, in passes over the partitions of a Dask frame."""
