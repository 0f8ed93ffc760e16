"""The routes that Label Studio calls. None of them waits for a fit."""

from cqaal.web.protocol.routes import install

__all__ = ["install"]
