"""The Flask application: Label Studio's backend protocol, the manager's pages and metrics."""

from cqaal.web.app import create_app

__all__ = ["create_app"]
