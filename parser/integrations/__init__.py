"""arcbeam inside other tools: a spaCy component and an HTTP server. Each needs an extra."""
