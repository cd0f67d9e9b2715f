"""The speed benchmark: arcbeam beside UDPipe and spaCy."""
