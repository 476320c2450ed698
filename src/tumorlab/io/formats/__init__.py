"""One reader for each kind of file. All return a `Table`."""
