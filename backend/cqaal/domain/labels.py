"""Entity types, as they come, go and are renamed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from cqaal.corpus import Spans

# Of the ready label configs' labels, choices and relations.
CHINESE_NAMES = {
    "disease": "疾病",
    "symptom": "症状",
    "exam": "检查",
    "treatment": "治疗",
    "body": "部位",
    "problem": "问题",
    "drug": "药物",
    "dose": "剂量",
    "test": "检查",
    "procedure": "操作",
    "present": "存在",
    "absent": "否定",
    "possible": "可能",
    "family": "家族史",
    "past": "既往",
    "has-dose": "剂量为",
    "same-entity": "同一实体",
    "first-name": "名",
    "last-name": "姓",
    "age": "年龄",
    "full-date": "完整日期",
    "date-part": "部分日期",
    "care-unit": "医疗机构",
    "location": "地点",
    "phone": "电话",
    "id-number": "编号",
    "e-mail": "电子邮箱",
    "other": "其他",
}


def renamed(spans: Spans, names: Mapping[str, str]) -> Spans:
    return tuple(span._replace(label=names.get(span.label, span.label)) for span in spans)


@dataclass(frozen=True, slots=True)
class Label:
    """An entity type. `name` is the label config's alias where it has one, else its `title`."""

    name: str
    title: str
    added: datetime | None = None  # None for the labels that the project began with
    removed: datetime | None = None

    def was_offered(self, moment: datetime) -> bool:
        return (self.added or moment) <= moment and (self.removed is None or moment < self.removed)


@dataclass(frozen=True, slots=True)
class Rename:
    old: str
    new: str
    merged: bool = False  # `new` had entities of its own, so this cannot be read backwards


def spans_with(labels: Collection[str] | None, spans: Spans) -> Spans:
    """The spans that have one of these labels. `None` stands for all labels."""
    return spans if labels is None else tuple(span for span in spans if span.label in labels)
