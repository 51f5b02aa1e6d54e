"""Tables that go into a paper as they are: one Grid of text, and a writer for each format."""
