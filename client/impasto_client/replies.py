"""The API's replies, and its filters. Each is a plain dict.

Written from the site's schema by `python -m tests.support.client_replies`. Do not edit it.
"""

from __future__ import annotations

from typing import Any, Literal, TypedDict


class Advert(TypedDict):
    title: str
    paragraphs: list[str]


class Agreement(TypedDict):
    stage: str
    name: str
    questions: int
    alpha: float | None


class Alert(TypedDict):
    urgency: str
    is_urgent: bool
    text: str


class Amounts(TypedDict):
    answers: int
    hours: float
    cost: float
    answers_range: list[int]
    hours_range: list[float]
    cost_range: list[float]


class Analysis(TypedDict):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Any]]


class Assumption(TypedDict):
    stage: str
    text: str
    basis: str


class Audit(TypedDict):
    version: str
    waiting: int
    precision: list[Precision]


class BareQuestion(TypedDict):
    id: int
    stage: str
    image: int
    material: str
    region: int | None
    options: list[Option]


class Campaign(TypedDict):
    id: int
    stage: str
    marketplace: str
    title: str
    advert_text: str
    screeners: dict[str, Any]
    only_qualified: bool
    content_warning: str
    accepts_one_vote: bool
    currency: str
    reward: str
    reward_fee: str
    box_bonus: str
    place_cost: str
    pages: int
    page_size: int
    expected_seconds: int
    wage_floor: str
    budget: str
    is_pilot: bool
    reserved: str
    spent: str
    available: str
    state: Literal["running", "paused", "closed"]
    paused_because: str
    trouble: str
    is_restored: bool
    created_at: str
    reconciled_at: str | None


class CampaignDetail(TypedDict):
    id: int
    stage: str
    marketplace: str
    title: str
    advert_text: str
    screeners: dict[str, Any]
    only_qualified: bool
    content_warning: str
    accepts_one_vote: bool
    currency: str
    reward: str
    reward_fee: str
    box_bonus: str
    place_cost: str
    pages: int
    page_size: int
    expected_seconds: int
    wage_floor: str
    budget: str
    is_pilot: bool
    reserved: str
    spent: str
    available: str
    state: Literal["running", "paused", "closed"]
    paused_because: str
    trouble: str
    is_restored: bool
    created_at: str
    reconciled_at: str | None
    now: CampaignNow


class CampaignEvent(TypedDict):
    id: int
    what: str
    actor: str | None
    created_at: str


class CampaignNow(TypedDict):
    status: str
    needs: list[str]
    owed: str
    payout: str
    tasks: dict[str, int]
    wages: Wages | None
    pilot: PilotWage | None
    differences: list[str]


class CampaignTerms(TypedDict):
    stage: str
    marketplace: str
    title: str
    advert_text: str
    screeners: dict[str, Any]
    only_qualified: bool
    content_warning: str
    accepts_one_vote: bool
    currency: str
    reward: str
    reward_fee: str
    box_bonus: str
    place_cost: str
    pages: int
    page_size: int
    expected_seconds: int
    wage_floor: str
    budget: str
    is_pilot: bool


class ChosenTerms(TypedDict):
    title: str
    advert_text: str
    currency: str
    pages: int
    reward: str
    box_bonus: str
    wage_floor: str
    only_qualified: bool
    content_warning: str
    screeners: dict[str, Any]


class Consequences(TypedDict):
    effects: list[StageEffect]
    reopened: int
    reopened_examples: list[Reopened]
    regions_lost: int
    fine_labels_lost: int
    regions_gained: int
    regions_merged: int


class Cue(TypedDict):
    id: int
    project: str
    model: str
    number: int
    fine_label: str
    evidence: list[list[float]]


class CurvePoint(TypedDict):
    value: float
    low: float
    high: float
    images: int
    regions: int


class Cut(TypedDict):
    min_score: float
    judged: int
    precision: float
    recall: float


class Decision(TypedDict):
    id: int | None
    regions: list[int]
    images: list[int]
    spared: list[int]


class Duplicate(TypedDict):
    image: int
    source_name: str
    looks_like: int | None
    looks_like_name: str
    crosses_splits: bool


class Entry(TypedDict):
    at: str | None
    worker: str | None
    curator: str | None
    what: str
    status: str | None
    decision_id: int | None


class ErrorRate(TypedDict):
    name: str
    labels: int
    rate: float
    low: float
    high: float


class Estimate(TypedDict):
    stage: str
    overall: ErrorRate
    materials: list[ErrorRate]
    method: str


class EstimateOfConsequences(TypedDict):
    effects: list[StageEffect]
    reopened: int
    reopened_examples: list[Reopened]
    regions_lost: int
    fine_labels_lost: int
    regions_gained: int
    regions_merged: int
    from_images: int


class ExamplePicture(TypedDict):
    key: str
    material: str
    fine_label: str | None
    is_right: bool
    why: str
    image: int | None
    picture: str


class Experiment(TypedDict):
    id: int
    title: str
    stage: str
    prompt: str
    workers: int
    conditions: Any
    selection: str
    is_of_images: bool
    scale: Any
    comparisons: int
    is_on: bool
    regions: int
    wanted: int
    answered: int
    tables: list[str]


class ExplorerFilters(TypedDict, total=False):
    search: str
    material: str
    materials_all: list[str]
    materials_any: list[str]
    materials_none: list[str]
    absent: list[str]
    fine_label: str
    title: str
    artist: str
    gallery: str
    text: str
    column: list[str]
    years: str
    year_from: int
    year_to: int
    split: Literal["train", "val", "test"] | Literal[""]
    subset: str
    min_pixels: int
    origin: Literal["worker", "curator", "import", "model"] | Literal[""]
    review: Literal["unreviewed", "accepted"] | Literal[""]
    min_size: float
    max_size: float
    covering: int
    unreviewed: bool


class Export(TypedDict):
    id: int
    state: str
    error: str
    counts: dict[str, int]
    url: str
    download_url: str | None


class Figure(TypedDict):
    value: float
    low: float
    high: float


class Flag(TypedDict):
    id: int
    kind: Literal[
        "none_found",
        "none_left",
        "not_material",
        "unsupported",
        "contradicted",
        "model_sees_it",
        "model_sees_none",
    ]
    why: str
    image: int
    material: str
    region: int | None


class Forecast(TypedDict):
    answers: int
    hours: float
    cost: float
    answers_range: list[int]
    hours_range: list[float]
    cost_range: list[float]
    so_far: Amounts
    to_come: Amounts
    images: int
    marketplace: str
    hourly_wage: float
    currency: str
    stages: dict[str, StageForecast]
    open_now: OpenPart | None
    budget: Purchase | None
    cost_through_prolific: float | None
    assumptions: list[Assumption]


class Gold(TypedDict):
    id: int
    image: int
    material: str
    region: int | None
    truth: Any
    is_exhaustive: bool
    asked: int
    right: int


class Hit(TypedDict):
    image: int
    region: int | None
    source_name: str
    score: float
    box_xyxy: list[float]


class Image(TypedDict):
    id: int
    source_name: str
    width: int
    height: int
    split: Literal["train", "val", "test"]
    sha256: str
    title: str
    artist: str
    date_text: str
    year_from: int | None
    year_to: int | None
    date_is_approximate: bool
    gallery: str
    accession_number: str
    licence: str
    source_url: str
    extra: Any
    presence: dict[str, str]
    page_url: str


class Import(TypedDict):
    id: int
    source: str
    created_at: str
    images: int
    images_labelled: int


class InstructionsVersion(TypedDict):
    stage: str
    number: int
    created_at: str
    text: str
    labels: list[ToldLabel]
    examples: list[ToldExample]


class Invitation(TypedDict):
    role: Literal["owner", "curator", "viewer"]
    note: str
    url: str


class Invited(TypedDict):
    links: dict[str, str]
    unpaid_stages: list[str]


class Job(TypedDict):
    id: int
    kind: str
    title: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    done: int
    total: int
    error: str
    result: dict[str, Any]
    url: str


class Material(TypedDict):
    category_id: int
    name: str
    description: str
    fine_labels: list[str]


class Member(TypedDict):
    id: int
    name: str
    role: Literal["owner", "curator", "viewer"]


class ModelKind(TypedDict):
    name: str
    title: str
    summary: str
    methods: list[str]
    actions: list[str]
    figures: dict[str, str]
    shortfall: str
    current: int | None


class ModelVersion(TypedDict):
    model: str
    number: int
    method: str
    seed: int
    state: str
    phase: str
    job: int | None
    is_current: bool
    verdict: str
    scores: Scores
    learnt_from: dict[str, int]
    seconds: float
    created_at: str
    ready_at: str | None


class ModelVersionDetail(TypedDict):
    model: str
    number: int
    method: str
    seed: int
    state: str
    phase: str
    job: int | None
    is_current: bool
    verdict: str
    scores: Scores
    learnt_from: dict[str, int]
    seconds: float
    created_at: str
    ready_at: str | None
    settings: dict[str, Any]
    hardware: str
    losses: list[float]
    curve: list[CurvePoint]
    analyses: list[Analysis]
    expected: dict[str, Cut | None]


class NextStep(TypedDict):
    title: str
    text: str


class Offer(TypedDict):
    answer: int | None
    region: int | None
    image: int
    material: str
    reason: Literal["unanimous", "curators_answer", "settled"]
    words: str


class OpenInvitation(TypedDict):
    id: int
    role: Literal["owner", "curator", "viewer"]
    note: str
    created_at: str


class OpenPart(TypedDict):
    answers: int
    hours: float
    cost: float
    answers_range: list[int]
    hours_range: list[float]
    cost_range: list[float]
    images: int


class OpenTerms(TypedDict):
    suggested: ChosenTerms
    screeners: list[Screener]
    obstacles: list[str]
    currency: str
    balance: str | None
    allowance: str | None


class Option(TypedDict):
    id: str
    name: str


class Outline(TypedDict):
    segmentation: Any
    area: int
    origin: Literal["worker", "curator", "import", "model"]
    method: str
    review: Literal["unreviewed", "accepted", "rejected", "replaced"]
    attention: Literal["unseen", "seen", "corrected"] | None
    quality: float | None


class PaidTask(TypedDict):
    id: int
    campaign: int
    worker: int
    external_id: str
    state: Literal[
        "started", "saved", "submitted", "approved", "paid", "rejecting", "rejected", "abandoned"
    ]
    answers: int
    seconds: float | None
    unpaid: str
    problem: str
    reason: str
    started_at: str
    submitted_at: str | None
    approved_at: str | None


class Payment(TypedDict):
    id: int
    campaign: int
    task: int
    worker: int
    kind: Literal["reward", "boxes", "top_up", "compensation", "late_work"]
    amount: str
    fee: str
    state: Literal["waiting", "intended", "sent", "unknown", "paid", "cancelled"]
    problem: str
    is_by_hand: bool
    created_at: str
    sent_at: str | None
    paid_at: str | None


class Pilot(TypedDict):
    images: int | None
    subsets: list[str]
    waiting_labels: list[str]


class PilotWage(TypedDict):
    seconds: int | None
    wage: str | None
    objection: str


class Precision(TypedDict):
    name: str
    asked: int
    judged: int
    good: float | None
    low: float | None
    high: float | None
    good_vote_share: float | None


class Preview(TypedDict):
    segmentation: Any
    path: str
    quality: float
    seal: str | None


class Project(TypedDict):
    slug: str
    name: str
    description: str
    creators: str
    licence: Literal["CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0", "CC0-1.0"] | Literal[""]
    is_published: bool


class ProjectDetail(TypedDict):
    slug: str
    name: str
    description: str
    creators: str
    licence: Literal["CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0", "CC0-1.0"] | Literal[""]
    is_published: bool
    access: str
    revision: int
    materials: list[Material]
    withheld: str | None


class Purchase(TypedDict):
    amount: float
    images: int
    images_range: list[int]
    images_left: int
    chance_of_finishing: float


class Question(TypedDict):
    id: int
    stage: str
    image: int
    material: str
    region: int | None
    options: list[Option]
    state: str
    tally: dict[str, int]
    outcome: str
    probability: float | None


class Quote(TypedDict):
    seen: str | None
    objections: list[str]
    terms: CampaignTerms
    hourly_wage: str
    tasks_affordable: int
    fewest_tasks: int
    most_tasks: int
    least_cost: str
    most_cost: str
    pilot_cost: str
    gold_lacking: str
    is_sandbox: bool
    warning: str
    advert: Advert | None
    screened: int | None


class Ranking(TypedDict):
    results: list[Hit]
    missing: int


class Region(TypedDict):
    id: int
    image: int
    material: str
    fine_label: str | None
    fine_label_origin: str
    box_xyxy: list[float]
    extreme_points: Any | None
    origin: Literal["worker", "curator", "import", "model"]
    review: Literal["unreviewed", "accepted", "rejected", "replaced"]
    score: float | None
    model_version: str
    audit: Literal["unasked", "asked", "verified", "failed", "checked"]
    outline: Outline | None


class RegionCounts(TypedDict):
    total: int
    by_model: int
    outlined: int
    accepted: int
    agreed: int


class Release(TypedDict):
    name: str
    notes: str
    with_images: bool
    with_unreviewed: bool
    is_published: bool
    state: str
    made_at: str | None
    counts: Any
    changes: Any
    files: dict[str, dict[str, Any]]
    may_hold_contact: bool


class Removal(TypedDict):
    removed: bool
    seen: str
    going: dict[str, int]
    first_images: list[str]
    campaigns_closed: int
    jobs_stopped: int
    jobs_restarted: int
    kept: dict[str, Any]


class Reopened(TypedDict):
    image_id: int
    image: str
    material: str
    stage: str


class Saved(TypedDict):
    id: int
    name: str
    images: int
    regions: int
    is_of_regions: bool
    crowd: Literal["as_usual", "first", "alone"]


class Scores(TypedDict):
    val: SplitScores | None
    test: SplitScores | None


class Screener(TypedDict):
    name: str
    title: str
    choices: dict[str, str] | None


class Share(TypedDict):
    value: float
    low: float
    high: float
    asked: int


class SplitScores(TypedDict):
    images: int
    regions: int
    machine_made_references: int
    figures: dict[str, Figure | None]
    by_class: dict[str, float | None]


class StageEffect(TypedDict):
    title: str
    reopened: int
    settled: int
    relabelled: int
    added: int
    cancelled: int


class StageForecast(TypedDict):
    answers: int
    hours: float
    cost: float
    answers_range: list[int]
    hours_range: list[float]
    cost_range: list[float]
    so_far: Amounts
    to_come: Amounts
    title: str
    questions_to_come: int


class StageState(TypedDict):
    stage: str
    title: str
    open: int
    settled: int
    eligible_workers: int
    workers_needed: int
    gold_lacking: str
    is_recruiting: bool


class StageText(TypedDict):
    text: str


class Standing(TypedDict):
    stage: str
    state: Literal["candidate", "qualified", "suspended"]
    set_by_curator: bool
    is_stopped: bool
    proof: str
    accuracy: Share | None
    agreement: Share | None
    pace: float | None
    is_too_fast: bool


class StoredAnswer(TypedDict):
    id: int
    stage: str
    question: int
    image: int
    material: str
    region: int | None
    worker: int
    pseudonym: str
    choice: str
    content: dict[str, Any]
    status: str
    weight: float | None
    score: float | None
    is_right: bool | None
    is_check: bool
    seconds: float | None
    submitted_at: str | None


class Study(TypedDict):
    revision: int
    rules: dict[str, Any]
    materials: list[StudyMaterial]


class StudyLabel(TypedDict):
    id: int
    name: str
    description: str


class StudyMaterial(TypedDict):
    id: int
    name: str
    description: str
    fine_labels: list[StudyLabel]
    waits: bool


class StudyProgress(TypedDict):
    images: int
    is_asking: bool
    stages: list[StageState]
    regions: RegionCounts
    alerts: list[Alert]
    next_step: NextStep | None


class StudyProposal(TypedDict):
    preview: Consequences | None
    job: Job | None
    estimate: EstimateOfConsequences | None
    applied: bool
    seen: str
    revision: int
    differences: list[str]


class ToldExample(TypedDict):
    key: str
    material: str
    fine_label: str
    is_right: bool
    why: str


class ToldLabel(TypedDict):
    material: str
    fine_label: str
    description: str


class UndoTrial(TypedDict):
    preview: Consequences | None
    job: Job | None
    estimate: EstimateOfConsequences | None
    answers: int


class Upload(TypedDict):
    id: int
    name: str


class Wages(TypedDict):
    timed_tasks: int
    median_seconds: float
    median_wage: str
    top_up_cost: str


class Worker(TypedDict):
    id: int
    name: str
    pseudonym: str
    marketplace: str
    is_curator: bool
    link: str | None
    answers: int
    last_seen: str | None
    standings: list[Standing]
    withdrawn_at: str | None
    revoked_at: str | None
    voided_at: str | None
    erased_at: str | None


class WorkerEvent(TypedDict):
    id: int
    stage: str
    what: str
    reason: str
    actor: str | None
    created_at: str


class WorkerRemark(TypedDict):
    id: int
    worker: int
    stage: str
    label: str
    text: str
    created_at: str
    dismissed_at: str | None


class WorkerReport(TypedDict):
    id: int
    worker: int
    image: int | None
    text: str
    created_at: str
