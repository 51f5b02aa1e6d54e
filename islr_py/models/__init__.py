"""A folder for each method, under the name that users call it by."""
