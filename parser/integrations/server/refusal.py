"""The error by which any part of the server refuses a request."""

from http import HTTPStatus


class Refusal(Exception):
    """The message goes to the client, and never into a log."""

    def __init__(self, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.message, self.status = message, status
