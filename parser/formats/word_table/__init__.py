"""Output with a row for each word: CSV, Parquet and data frames."""
