"""What one request may ask for, and how many may wait. docs/serve.md lists them."""

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_BODY_SECONDS = 30  # for the body to arrive
MAX_FORM_FIELDS = 50
MAX_TEXTS = 10_000
MAX_SENTENCE_WORDS = 1000
MAX_WORDS = 500_000  # counted once for each of the k best trees
# Any other width is rounded up to one of these, because JAX keeps a program for each.
BEAM_SIZES = (1, 2, 4, 8, 16)
MAX_KBEST = 8

# A larger request waits in a queue of its own, and so does not hold up the small ones.
SMALL_BYTES = 20_000
MAX_SMALL_REQUESTS, MAX_LARGE_REQUESTS = 256, 4
MAX_CONNECTIONS = 1000
MAX_SHUTDOWN_SECONDS = 120


def rounded_up(width: int) -> int:
    return next(size for size in BEAM_SIZES if size >= width)
