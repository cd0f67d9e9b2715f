"""The component that `nlp.add_pipe("arcbeam")` adds to a spaCy pipeline."""
