"""The WSGI entry, as in `waitress-serve --threads 32 _wsgi:app`. Run `cqaal worker` beside it."""

from cqaal.logs import configure_logging
from cqaal.settings import load_settings
from cqaal.web import create_app

settings = load_settings()
configure_logging(settings)
app = create_app(settings)
