"""Works out what a project's labels must be from its record alone, by the manual's rules.

It shares nothing with the code that it checks but the stopping rules' arithmetic.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.consensus import weights
from annotation.consensus.rules import (
    Agreement,
    Collect,
    Learned,
    Rule,
    Threshold,
    Weighted,
    rule_from,
)
from annotation.models import Answer, Question, Trial
from annotation.pages.progress import count_questions
from annotation.questions.audits import count_waiting, precision
from datasets.labels.derived.flags import open_flags
from datasets.models import FineLabel, Presence, Project, Region
from datasets.study.rules import FineRules, PresenceRules

# An image's id and a material's.
Pair = tuple[int, int]
# A question's stage and subject.
Key = tuple[str, str]


class Record:
    """`said` and `imported` are what curators and files stated of presence."""

    def __init__(
        self, project: Project, *, said: Mapping[Pair, str], imported: Mapping[Pair, str]
    ) -> None:
        self.project, self.rules = project, project.rules
        self.said, self.imported = said, imported
        self.live = set(project.materials.live().values_list("id", flat=True))
        self.images = list(project.images.all())
        self.pairs = [(image.pk, material) for image in self.images for material in self.live]
        self.regions = list(project.regions.order_by("id").prefetch_related("drawn_boxes"))
        self.regions_of: dict[Pair, list[Region]] = defaultdict(list)
        for region in self.regions:
            self.regions_of[region.image_id, region.material_id].append(region)
        self.questions = {(q.stage, q.subject_key): q for q in project.questions.all()}
        self.gold = set(project.golds.filter(retired_at=None).values_list("question", flat=True))
        self.labels = list(FineLabel.objects.filter(material__project=project))
        self.counted: dict[int, list[Answer]] = defaultdict(list)
        counted = Answer.objects.filter(status="counted", worker__project=project).order_by("id")
        for answer in counted.select_related("worker"):
            self.counted[answer.question_id].append(answer)
        known = Presence.objects.filter(image__project=project)
        self.presences = {(p.image_id, p.material_id): p for p in known}

    def problems(self) -> Iterator[str]:
        yield from self._of_tallies()
        yield from self._of_presence()
        yield from self._of_regions()
        yield from self._of_what_is_asked()
        yield from self._of_flags()

    def miscounts(self, model_version: Any) -> Iterator[str]:
        """In what curators are shown, for a project whose guesses are all by that version."""
        live = [q for q in self.questions.values() if q.material_id in self.live]
        if count_questions(self.project) != Counter((q.stage, q.state) for q in live):
            yield "The dashboard counts other questions"
        guesses = [
            region
            for region in self.regions
            if region.maker_id and not region.relabelled_from_id
            if region.material_id in self.live
        ]
        audited = [r for r in guesses if r.audit_set is not None or r.audit_votes]
        judged = [r for r in audited if r.audit_votes or r.review in ("accepted", "rejected")]
        waiting = [r for r in audited if not r.audit_votes and not r.is_left_out]
        figures = precision(self.project, model_version)[1:]
        if sum(row.precision.asked for row in figures if row.precision) != len(judged):
            yield "The audit's precision rests on other regions than were judged"
        if count_waiting(self.project, model_version) != len(waiting):
            yield "The audit counts other regions as waiting"

    def _tally(self, question: Question) -> Counter[str]:
        return Counter(answer.choice for answer in self.counted[question.pk])

    def _verdict(self, question: Question, rule: Rule) -> str:
        """By its counted answers, and the weights and the prior that are stored with them."""
        tally = self._tally(question)
        if question.gets_all_votes and tally.total() < vars(rule)["votes"]:
            return ""
        support: dict[str, float] = defaultdict(float)
        for answer in self.counted[question.pk]:
            support[answer.choice] += _weight(answer, rule)
        for choice, log_odds in (question.prior["log_odds"] if question.prior else {}).items():
            support[choice] += log_odds
        return rule.judge(tally, dict(support)).outcome

    def _outcome(self, stage: str, subject: str) -> tuple[str, Mapping[str, int]]:
        """With the votes behind it."""
        question = self.questions.get((stage, subject))
        return (question.outcome, self._tally(question)) if question else ("", {})

    def _standing(self, pair: Pair) -> list[Region]:
        return [region for region in self.regions_of[pair] if not region.is_left_out]

    def _state(self, pair: Pair) -> str:
        return self.presences[pair].state if pair in self.presences else "unknown"

    def _of_tallies(self) -> Iterator[str]:
        for question in self.questions.values():
            tally, rule = self._tally(question), rule_from(question.rule)
            if any(answer.worker.voided_at for answer in self.counted[question.pk]):
                yield f"{question} counts a worker who was undone"
            if (question.tally, question.votes) != (tally, tally.total()):
                yield f"{question} has a stale tally"
            if (question.state == "decided") != bool(question.outcome):
                yield f"{question} is {question.state}, with the outcome {question.outcome!r}"
            verdict = self._verdict(question, rule)
            if question.stage == "presence":
                is_right = question.outcome == _as_presence(verdict, tally, rule)
            else:
                is_right = (
                    question.outcome == verdict if question.stage == "fine" else bool(verdict)
                )
            if question.outcome and not is_right:
                yield f"{question} is {question.outcome!r}, and its votes say {verdict!r}"

    def _of_presence(self) -> Iterator[str]:
        for pair in self.pairs:
            regions = self._standing(pair)
            by_votes, _ = self._outcome("presence", _subject(pair))
            is_imported = any(r.origin == "import" and not r.relabelled_from_id for r in regions)
            by_import = "present" if is_imported else self.imported.get(pair)
            expected = self.said.get(pair) or by_import or by_votes or "unknown"
            if any(region.review == "accepted" for region in regions):
                expected = "present"
            if self._state(pair) != expected:
                yield f"{_subject(pair)} is {self._state(pair)}, and its evidence says {expected}"

    def _of_regions(self) -> Iterator[str]:
        counted = {answer.pk for answers in self.counted.values() for answer in answers}
        names = {str(label.pk): label.name for label in self.labels}
        for region in self.regions:
            subject = f"region:{region.pk}"
            drawn = sum(box.answer_id in counted for box in region.drawn_boxes.all())
            if region.support not in (None, drawn):
                yield f"{subject} has support that no answer gives"

            outcome, tally = self._outcome("fine", subject)
            votes = {names.get(choice, choice): n for choice, n in tally.items() if outcome}
            if region.fine_votes != votes:
                yield f"{subject} has a fine label whose votes are not the counted ones"
            label = str(region.fine_label_id or region.fine_state)
            if region.fine_origin != "curator" and label != (outcome or "unknown"):
                yield f"{subject} has a fine label that its votes do not give"

            # No box in these studies overlaps a model's.
            is_absent = self._state((region.image_id, region.material_id)) == "absent"
            is_guess = region.maker_id and not region.relabelled_from_id
            if is_guess and region.review == "replaced" and not is_absent:
                yield f"{subject} is a guess that gave way to nothing"

            outcome, tally = self._outcome("audit", subject)
            unjudged = "unasked" if region.audit_set is None else "asked"
            verdict = {"good": "verified", "bad": "failed", "": unjudged}[outcome]
            is_audited = outcome or region.review not in ("rejected", "replaced")
            if is_audited and region.audit != verdict:
                yield f"{subject} has an audit's verdict that outlived its votes"
            if region.audit_votes != (tally if outcome else {}):
                yield f"{subject} has an audit whose votes are not the counted ones"

    def _of_what_is_asked(self) -> Iterator[str]:
        wanted = dict(self._wanted())
        for key, question in self.questions.items():
            rule = wanted.pop(key, None)
            if rule is None or question.pk in self.gold:
                if question.state == "open":
                    yield f"{question} is needless, and open"
            elif question.state != (due := "decided" if self._verdict(question, rule) else "open"):
                yield f"{question} is {question.state}, and by the study's rule it is {due}"
        for stage, subject in wanted:
            yield f"{stage} {subject} was never asked"

    def _wanted(self) -> Iterator[tuple[Key, Rule]]:
        rules = self.rules
        shown = {image.pk for image in self.images if not image.on_hold}
        trials = dict(Trial.objects.values_list("region", "id"))
        for pair in (pair for pair in self.pairs if pair[0] in shown):
            known, regions = self.presences.get(pair), self.regions_of[pair]
            if not known or known.origin == "worker":
                yield ("presence", _subject(pair)), _rule(rules.presence, 2)
            kept = [region for region in regions if region.review not in ("rejected", "replaced")]
            is_boxed = any(r.support is None and not r.maker_id for r in kept)
            if self._state(pair) == "present" and rules.clicks.enabled and not is_boxed:
                yield ("clicks", _subject(pair)), Collect(rules.clicks.workers)

            choices = sum(not f.retired and f.material_id == pair[1] for f in self.labels)
            for region in regions:
                if region.pk in trials and region.review != "rejected":
                    yield ("brush", f"trial:{trials[region.pk]}"), Collect(2)
            for region in kept:
                if region.audit_set is not None:
                    yield ("audit", f"region:{region.pk}"), Collect(rules.audit.votes)
                is_orphan = region.support == 0 and region.review == "unreviewed"
                is_for_votes = region.origin != "model" and region.fine_origin != "curator"
                if choices and is_for_votes and not is_orphan:
                    yield ("fine", f"region:{region.pk}"), _rule(rules.fine, choices + 1)

    def _of_flags(self) -> Iterator[str]:
        flags: set[tuple[str, int | Pair]] = {
            (flag.kind, flag.region_id or (flag.image_id, flag.material_id))
            for flag in open_flags(self.project)
        }
        expected: set[tuple[str, int | Pair]] = set()
        for region in self.regions:
            if region.review == "unreviewed" and region.material_id in self.live:
                if region.support == 0:
                    expected.add(("unsupported", region.pk))
                if region.fine_state == "not_material":
                    expected.add(("not_material", region.pk))
        for pair in self.pairs:
            is_drawn = any(region.support is not None for region in self._standing(pair))
            if is_drawn and self._state(pair) in ("absent", "doubtful"):
                expected.add(("contradicted", pair))
        for kind, about in flags - expected:
            # What is left says that a present material has no region.
            is_present = isinstance(about, tuple) and self._state(about) == "present"
            if kind not in ("none_found", "none_left") or not is_present:
                yield f"The flag {kind} of {about} is stale"
        for kind, about in expected - flags:
            yield f"The flag {kind} of {about} is missing"


def _subject(pair: Pair) -> str:
    return "image:{}:material:{}".format(*pair)


def _rule(rules: PresenceRules | FineRules, choices: int) -> Rule:
    if rules.rule == "learned":
        return Learned(rules.votes, choices, rules.error)
    if rules.rule == "weighted":
        return Weighted(rules.votes, choices)
    if isinstance(rules, PresenceRules):
        return Threshold(rules.votes, rules.threshold)
    return Agreement(rules.votes, rules.threshold, choices)


def _weight(answer: Answer, rule: Rule) -> float:
    """One that was cast under a rule that did not weigh it counts as a stranger's."""
    if answer.weight is not None:
        return answer.weight
    if isinstance(rule, Weighted):
        return weights.vote_weight({}, answer.choice, rule.choices)
    return weights.stranger_weight(rule.choices) if isinstance(rule, Learned) else 0


def _as_presence(verdict: str, tally: Counter[str], rule: Rule) -> str:
    """Any yes leaves a doubt, unless the learned rule has outweighed it."""
    if verdict in ("", "present", "doubtful", "absent"):
        return verdict
    if verdict == "yes":
        return "present"
    is_outweighed = verdict == "no" and isinstance(rule, Learned)
    return "doubtful" if tally["yes"] and not is_outweighed else "absent"
