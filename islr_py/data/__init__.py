"""Users' tables in: frames, files and the bundled sets."""
