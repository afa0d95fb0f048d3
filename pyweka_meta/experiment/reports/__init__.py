"""The tables, charts and HTML page of a study."""
