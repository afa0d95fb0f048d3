"""Level-one data, the combiners, and the schemes made of other schemes."""
