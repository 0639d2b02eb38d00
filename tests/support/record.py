"""Works out what a project's labels must be from its record alone, by the manual's rules.

It shares nothing with the code that it checks but the stopping rules' arithmetic.
"""

from collections import Counter, defaultdict

from annotation.consensus.rules import Agreement, Threshold, rule_from
from annotation.models import Answer, Trial
from annotation.pages.progress import count_questions
from annotation.questions.audits import count_waiting, precision
from datasets.labels.derived.flags import open_flags
from datasets.models import FineLabel, Presence


class Record:
    """`said` and `imported` are what curators and files stated, by (image id, material id)."""

    def __init__(self, project, *, said, imported):
        self.project, self.rules = project, project.rules
        self.said, self.imported = said, imported
        self.live = set(project.materials.live().values_list("id", flat=True))
        self.images = list(project.images.all())
        self.regions = list(project.regions.order_by("id"))
        self.questions = {(q.stage, q.subject_key): q for q in project.questions.all()}
        self.gold = set(project.golds.filter(retired_at=None).values_list("question", flat=True))
        self.labels = list(FineLabel.objects.filter(material__project=project))
        self.counted = defaultdict(list)
        for answer in Answer.objects.filter(status="counted").select_related("worker"):
            assert not answer.worker.voided_at
            self.counted[answer.question_id].append(answer)
        known = Presence.objects.filter(image__project=project)
        self.presences = {(p.image_id, p.material_id): p for p in known}

    def check(self):
        self.check_tallies()
        self.check_presence()
        self.check_regions()
        self.check_what_is_asked()
        self.check_flags()
        self.check_counts()

    def tally(self, question):
        return Counter(answer.choice for answer in self.counted[question.pk])

    def outcome(self, stage, key):
        """With the votes behind it."""
        question = self.questions.get((stage, key))
        return (question.outcome, self.tally(question)) if question else ("", {})

    def standing(self, pair):
        regions = (r for r in self.regions if (r.image_id, r.material_id) == pair)
        return [region for region in regions if not region.is_left_out]

    def state(self, pair):
        return self.presences[pair].state if pair in self.presences else "unknown"

    def pairs(self):
        return [(image.pk, material) for image in self.images for material in self.live]

    def check_tallies(self):
        for question in self.questions.values():
            tally = self.tally(question)
            assert (question.tally, question.votes) == (tally, tally.total()), "a stale tally"
            assert (question.state == "decided") == bool(question.outcome)
            if question.outcome:
                assert rule_from(question.rule).judge(tally).outcome, "decided by too few votes"

    def check_presence(self):
        for pair in self.pairs():
            regions = self.standing(pair)
            by_votes, _ = self.outcome("presence", pair_key(pair))
            is_imported = any(r.origin == "import" and not r.relabelled_from_id for r in regions)
            by_import = "present" if is_imported else self.imported.get(pair)
            expected = self.said.get(pair) or by_import or by_votes or "unknown"
            if any(region.review == "accepted" for region in regions):
                expected = "present"
            assert self.state(pair) == expected, "presence is not what its evidence says"

    def check_regions(self):
        counted = {answer.pk for answers in self.counted.values() for answer in answers}
        names = {str(label.pk): label.name for label in self.labels}
        for region in self.regions:
            if region.support is not None:
                drawn = sum(box.answer_id in counted for box in region.drawn_boxes.all())
                assert region.support == drawn, "support that no answer gives"

            outcome, tally = self.outcome("fine", f"region:{region.pk}")
            votes = {names.get(choice, choice): n for choice, n in tally.items() if outcome}
            assert region.fine_votes == votes, "a fine label's votes are not the counted ones"
            if region.fine_origin != "curator":
                label = str(region.fine_label_id or region.fine_state)
                assert label == (outcome or "unknown"), "a fine label outlived its votes"

            if region.maker_id and not region.relabelled_from_id:
                # No box in these studies overlaps a model's.
                is_absent = self.state((region.image_id, region.material_id)) == "absent"
                assert is_absent or region.review != "replaced", "a guess gave way to nothing"

            outcome, tally = self.outcome("audit", f"region:{region.pk}")
            unjudged = "unasked" if region.audit_set is None else "asked"
            verdict = {"good": "verified", "bad": "failed", "": unjudged}[outcome]
            if outcome or region.review not in ("rejected", "replaced"):
                assert region.audit == verdict, "an audit's verdict outlived its votes"
            assert region.audit_votes == (tally if outcome else {})

    def check_what_is_asked(self):
        wanted = dict(self.wanted())
        for key, question in self.questions.items():
            rule = wanted.pop(key, None)
            if rule is None or question.pk in self.gold:
                assert question.state != "open", f"a needless {question.stage} question is open"
                continue
            tally = self.tally(question)
            is_decided = tally.total() >= rule if type(rule) is int else rule.judge(tally).outcome
            assert question.state == ("decided" if is_decided else "open")
        assert not wanted, "never asked"

    def wanted(self):
        """Each question's key, with its rule or the number of answers that it takes."""
        rules = self.rules
        shown = {image.pk for image in self.images if not image.on_hold}
        trials = dict(Trial.objects.values_list("region", "id"))
        for pair in (pair for pair in self.pairs() if pair[0] in shown):
            known = self.presences.get(pair)
            if not known or known.origin == "worker":
                rule = Threshold(rules.presence.votes, rules.presence.threshold)
                yield ("presence", pair_key(pair)), rule
            regions = [r for r in self.regions if (r.image_id, r.material_id) == pair]
            kept = [region for region in regions if region.review not in ("rejected", "replaced")]
            is_boxed = any(r.support is None and not r.maker_id for r in kept)
            if self.state(pair) == "present" and not is_boxed:
                yield ("clicks", pair_key(pair)), rules.clicks.workers

            choices = sum(not f.retired and f.material_id == pair[1] for f in self.labels)
            for region in regions:
                if region.pk in trials and region.review != "rejected":
                    yield ("brush", f"trial:{trials[region.pk]}"), 2
            for region in kept:
                if region.audit_set is not None:
                    yield ("audit", f"region:{region.pk}"), rules.audit.votes
                is_orphan = region.support == 0 and region.review == "unreviewed"
                is_for_votes = region.origin != "model" and region.fine_origin != "curator"
                if choices and is_for_votes and not is_orphan:
                    rule = Agreement(rules.fine.votes, rules.fine.threshold, choices + 1)
                    yield ("fine", f"region:{region.pk}"), rule

    def check_flags(self):
        flags = {
            (flag.kind, flag.region_id or (flag.image_id, flag.material_id))
            for flag in open_flags(self.project)
        }
        expected = set()
        for region in self.regions:
            if region.review == "unreviewed" and region.material_id in self.live:
                if region.support == 0:
                    expected.add(("unsupported", region.pk))
                if region.fine_state == "not_material":
                    expected.add(("not_material", region.pk))
        for pair in self.pairs():
            is_drawn = any(region.support is not None for region in self.standing(pair))
            if is_drawn and self.state(pair) in ("absent", "doubtful"):
                expected.add(("contradicted", pair))
        for kind, about in flags - expected:
            # What is left says that a present material has no region.
            assert kind in ("none_found", "none_left"), f"a stale flag: {kind}"
            assert self.state(about) == "present", f"a stale flag: {kind}"
        assert expected <= flags, "a missing flag"

    def check_counts(self):
        live = [q for q in self.questions.values() if q.material_id in self.live]
        assert count_questions(self.project) == Counter((q.stage, q.state) for q in live), (
            "the dashboard counts other questions"
        )
        guesses = [
            region
            for region in self.regions
            if region.maker_id and not region.relabelled_from_id
            if region.material_id in self.live
        ]
        audited = [r for r in guesses if r.audit_set is not None or r.audit_votes]
        judged = [r for r in audited if r.audit_votes or r.review in ("accepted", "rejected")]
        waiting = [r for r in audited if not r.audit_votes and not r.is_left_out]
        figures = precision(self.project, "detector v1")[1:]
        assert sum(row.precision.asked for row in figures if row.precision) == len(judged)
        assert count_waiting(self.project, "detector v1") == len(waiting)


def pair_key(pair):
    return "image:{}:material:{}".format(*pair)
