"""Personal queues. Label Studio's free edition cannot assign work, but a filtered view can."""

from collections.abc import Collection, Mapping

from cqaal.labelstudio.api import Api
from cqaal.labelstudio.label_config import ASSIGNEE_KEY, RANK_KEY
from cqaal.labelstudio.results import Json

_SIGNPOST = "Open your own link · 请打开您自己的链接"


def queue_view(annotator: str) -> Json:
    """The parts of a view that make it this person's queue."""
    mine = {
        "filter": f"filter:tasks:data.{ASSIGNEE_KEY}",
        "operator": "equal",
        "type": "String",
        "value": annotator,
    }
    return {
        "title": annotator,
        "type": "list",
        "target": "tasks",
        # Without this, one click on Label All Tasks makes that browser ignore the filter for good.
        "selected": {"all": True, "list": []},
        "filters": {"conjunction": "and", "items": [mine]},
        "ordering": [f"tasks:data.{RANK_KEY}"],
    }


def is_intact(view: Json, annotator: str) -> bool:
    return _holds(view["data"], queue_view(annotator))


def repair_views(api: Api, project_id: int, view_ids: Mapping[str, int | None]) -> dict[str, int]:
    """Mend views in place, since links hold their ids, and make those that are missing."""
    views = api.get("api/dm/views/", project=project_id)
    by_id = {view["id"]: view for view in views}
    by_title = {_title(view): view for view in views if _is_a_queue(view)}
    repaired = {}
    for annotator, view_id in view_ids.items():
        view = by_id.get(view_id)
        # After a restore, the id can be that of a colleague's queue or of somebody's own view.
        if view is None or not (
            _title(view) == annotator or (_is_a_queue(view) and _title(view) not in view_ids)
        ):
            view = by_title.get(annotator)  # we may have made it, and stopped before noting its id
        if view is None:
            view = api.post("api/dm/views/", {"project": project_id, "data": queue_view(annotator)})
        elif not is_intact(view, annotator):
            data = {**(view["data"] or {}), **queue_view(annotator)}
            api.patch(f"api/dm/views/{view['id']}/", {"project": project_id, "data": data})
        repaired[annotator] = view["id"]
    _put_signpost_first(api, project_id, views, repaired.values())
    return repaired


def _put_signpost_first(
    api: Api, project_id: int, views: list[Json], queues: Collection[int]
) -> None:
    """A project opens on its first view, which must be nobody's queue. This one is empty."""
    ids = list(dict.fromkeys([*(view["id"] for view in views), *queues]))
    if ids and ids[0] in queues:
        new = {"project": project_id, "data": queue_view(_SIGNPOST)}
        known = (view for view in views if is_intact(view, _SIGNPOST))
        signpost = next(known, None) or api.post("api/dm/views/", new)
        order = {"project": project_id, "ids": list(dict.fromkeys([signpost["id"], *ids]))}
        api.request("POST", "api/dm/views/order/", order)


def _title(view: Json) -> str:
    return str((view["data"] or {}).get("title"))


def _is_a_queue(view: Json) -> bool:
    return f"data.{ASSIGNEE_KEY}" in str((view["data"] or {}).get("filters"))


def _holds(actual: object, wanted: object) -> bool:
    """Equality, but for the keys that Label Studio adds."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(_holds(actual.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(actual, list):
        return len(actual) == len(wanted) and all(map(_holds, actual, wanted))
    return actual == wanted
