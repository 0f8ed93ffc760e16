"""Which Label Studio cqaal can work with."""

from cqaal.errors import LabelStudioError
from cqaal.labelstudio.api import Api

_COMMUNITY = "Community"


def require_community(api: Api) -> None:
    """Other editions import in the background and return no ids, so each round would send again."""
    edition = api.get("api/version").get("edition", _COMMUNITY)
    if edition != _COMMUNITY:
        raise LabelStudioError(
            f"{api.url} is Label Studio {edition}, and cqaal works only with the Community edition"
        )
