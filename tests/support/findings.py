"""Findings for tests, written by their words."""

from dataclasses import replace

from cqaal.corpus import Entity, Findings, Relation
from cqaal.corpus.invented import invented_findings
from cqaal.labelstudio.label_config import ready_config
from cqaal.planning.jobs import Policy
from cqaal.quality.aggregation import Labelling
from cqaal.simulated_annotators import ready_team
from tests.support.projects import ANA, BO, CAI, LiveProject


def entity(text, words, label="problem", *codes, **attributes):
    start = text.index(words)
    return Entity(start, start + len(words), label, (), attributes, codes)


def relation(source, target, label="has-dose"):
    return Relation(source.mention, target.mention, label)


def example(text, *entities, relations=()):
    findings = Findings.of(entities, relations)
    return Labelling(text, findings.spans, details=findings)


def findings_project(live, config="findings"):
    """A second project beside the fixture's."""
    return LiveProject(live.settings, live.label_studio, ready_config(config))


def run_findings_project(live, language="en", rounds=2):
    """Simulated annotators label some notes twice, and differ over their details."""
    project = findings_project(live, "findings-zh" if language == "zh" else "findings")
    corpus = invented_findings(60, language)
    by_text = {note.text: note for note in corpus}
    people = ready_team((ANA, BO, CAI), [label.name for label in project.ls_project.labels])
    project.hire(*(person.terms for person in people))
    project.set(queue_length=4, policy=Policy(double_share=0.5))
    project.add(corpus[:9], evaluation=True)
    project.add([*corpus[9:21], *(replace(note, spans=None) for note in corpus[21:])])
    for _ in range(rounds):
        project.catch_up()
        for person in people:
            for task in project.queue(person.name):
                spans, seconds = person.annotate(by_text[task.text])
                answer = person.detail(by_text[task.text], spans, project.ls_project.schema)
                project.ls_project.submit(task.id, person.name, answer, seconds)
    project.catch_up()
    return project


EVERY_CONTROL = """<View>
  <Labels name="what" toName="text"><Label value="Problem" alias="problem"/></Labels>
  <Labels name="where" toName="text"><Label value="body"/></Labels>
  <Text name="text" value="$text"/>
  <Choices name="assertion" toName="text" perRegion="true" whenTagName="what">
    <Choice value="Present" alias="present"/><Choice value="Absent" alias="absent"/>
  </Choices>
  <Taxonomy name="icd10" toName="text" perRegion="true">
    <Choice value="Signs"><Choice value="Chest pain" alias="R07"/></Choice>
  </Taxonomy>
  <TextArea name="remark" toName="text" perRegion="true"/>
  <Rating name="legibility" toName="text"/>
  <Relations><Relation value="site"/><Relation value="same-entity"/></Relations>
</View>"""
TEXT = "Denies chest pain. Left arm and leg weak."
PAIN = entity(TEXT, "chest pain", "problem", "R07", assertion="absent", remark="=asked twice")
CHEST, ALSO_BODY = entity(TEXT, "chest", "body"), entity(TEXT, "chest pain", "body")
LEFT_LEG = entity(TEXT, "Left", "body").at([(19, 23), (32, 35)])
EVERY_PART = Findings.of(
    [PAIN, CHEST, ALSO_BODY, LEFT_LEG], [relation(PAIN, CHEST, "site")], {"legibility": 4}
)
