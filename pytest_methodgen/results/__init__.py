"""The result of an item: its record, the layout of its file, and the folder that holds the files."""
