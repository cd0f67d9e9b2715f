"""Input that is divided into documents: rows of tables, pages, and the files of a folder."""
