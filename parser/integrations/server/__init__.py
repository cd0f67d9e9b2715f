"""`arcbeam serve`: UDPipe's REST protocol, a JSON route, and a page to try a model."""
