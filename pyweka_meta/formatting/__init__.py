"""Numbers, dates and quoted text in Weka's formats."""
