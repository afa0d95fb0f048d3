VARIANTS = ["PART -R -B"]
NUMERIC_VARIANTS = ["RandomTree -N 2", "M5Rules -R -U"]
