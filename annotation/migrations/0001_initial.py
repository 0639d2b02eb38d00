from decimal import Decimal

import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.campaigns
import annotation.models.fields
import annotation.models.workers


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=annotation.models.campaigns.new_key,
                        help_text="Marks what it creates there",
                        max_length=24,
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                ("marketplace", models.CharField(max_length=20)),
                (
                    "endpoint",
                    models.CharField(blank=True, help_text="It talks to no other", max_length=200),
                ),
                ("title", models.CharField(max_length=80)),
                ("currency", models.CharField(max_length=3)),
                ("reward", annotation.models.fields.MoneyField(help_text="For one task")),
                ("reward_fee", annotation.models.fields.MoneyField(default=Decimal("0.00"))),
                ("bonus_fee_rate", models.DecimalField(decimal_places=6, default=0, max_digits=7)),
                ("pages", models.PositiveSmallIntegerField(default=1, help_text="In one task")),
                ("page_size", models.PositiveSmallIntegerField()),
                ("box_bonus", annotation.models.fields.MoneyField(default=Decimal("0.00"))),
                (
                    "max_boxes",
                    models.PositiveIntegerField(default=0, help_text="That one task can hold"),
                ),
                ("wage_floor", annotation.models.fields.MoneyField(help_text="For an hour")),
                ("expected_seconds", models.PositiveIntegerField(help_text="For one task")),
                ("only_qualified", models.BooleanField(default=False)),
                ("accepts_one_vote", models.BooleanField(default=False)),
                ("budget", annotation.models.fields.MoneyField()),
                ("reserved", annotation.models.fields.MoneyField(default=Decimal("0.00"))),
                ("spent", annotation.models.fields.MoneyField(default=Decimal("0.00"))),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("is_pilot", models.BooleanField(default=False)),
                ("paused_because", models.TextField(blank=True, help_text="If it paused itself")),
                (
                    "is_restored",
                    models.BooleanField(default=False, help_text="Held until it is reconciled"),
                ),
                ("resumed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "remote_ids",
                    models.JSONField(default=dict, help_text="Its groups and the like, by role"),
                ),
                (
                    "trouble",
                    models.TextField(blank=True, help_text="What went wrong in its last round"),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Its next round", null=True
                    ),
                ),
                (
                    "claimed_until",
                    models.DateTimeField(help_text="By the round in progress", null=True),
                ),
                ("reconciled_at", models.DateTimeField(null=True)),
                (
                    "differences",
                    models.JSONField(default=list, help_text="Found when it was last reconciled"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CampaignEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("what", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="annotation.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConsentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("document", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_versions",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                ("title", models.CharField(max_length=80)),
                ("prompt", models.CharField(help_text="What workers are asked", max_length=300)),
                ("workers", models.PositiveSmallIntegerField(help_text="For each trial")),
                (
                    "conditions",
                    models.JSONField(default=list, help_text="The name of each trial's stimuli"),
                ),
                (
                    "selection",
                    models.TextField(
                        blank=True, help_text="The explorer's query that chose its regions"
                    ),
                ),
                ("is_on", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="experiments",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=annotation.models.campaigns.new_key, max_length=24, unique=True
                    ),
                ),
                ("external_id", models.CharField(blank=True, max_length=64)),
                ("places", models.PositiveIntegerField()),
                (
                    "wanted",
                    models.CharField(
                        choices=[("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "is_in_step",
                    models.BooleanField(default=False, help_text="The marketplace has all of this"),
                ),
                (
                    "sent_at",
                    models.DateTimeField(help_text="From then on it may exist there", null=True),
                ),
                (
                    "ended_at",
                    models.DateTimeField(help_text="Nothing more can be owed for it", null=True),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="listings",
                        to="annotation.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                ("subject_key", models.CharField(max_length=60)),
                ("rule", models.JSONField(help_text="The stopping rule that it is asked under")),
                (
                    "gets_all_votes",
                    models.BooleanField(default=False, help_text="In the agreement sample"),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("decided", "Decided"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("tally", models.JSONField(default=dict, help_text="Counted answers by choice")),
                (
                    "support",
                    models.JSONField(
                        default=dict, help_text="Their weights, under a weighted rule"
                    ),
                ),
                ("votes", models.SmallIntegerField(default=0, help_text="The tally's sum")),
                (
                    "dissent",
                    models.SmallIntegerField(
                        default=0, help_text="Votes for any but the leading choice"
                    ),
                ),
                ("outcome", models.CharField(blank=True, max_length=40)),
                (
                    "doubt",
                    models.FloatField(
                        default=0, help_text="How far Dawid-Skene disbelieves the outcome"
                    ),
                ),
                (
                    "needed",
                    models.SmallIntegerField(
                        help_text="The fewest further votes that could settle it"
                    ),
                ),
                (
                    "held",
                    models.SmallIntegerField(
                        default=0, help_text="Live leases and pending answers"
                    ),
                ),
                (
                    "rank",
                    models.SmallIntegerField(
                        choices=[(0, "Part Answered"), (1, "Fresh"), (2, "Passed Over")], default=1
                    ),
                ),
                ("turn", models.BigIntegerField(default=0, help_text="Its order within its rank")),
                (
                    "place",
                    models.BigIntegerField(
                        default=0, help_text="Questions are asked in order of this"
                    ),
                ),
                (
                    "label_owed",
                    models.BooleanField(
                        default=False,
                        help_text="Its outcome or votes have changed since its label was written",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="datasets.image",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.material",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="datasets.project",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="datasets.region",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("truth", models.JSONField()),
                (
                    "group",
                    models.CharField(help_text="Pages take equally from each group", max_length=40),
                ),
                (
                    "is_exhaustive",
                    models.BooleanField(default=False, help_text="No instance is left unboxed"),
                ),
                (
                    "is_revealed",
                    models.BooleanField(default=False, help_text="A tutorial has told its answer"),
                ),
                ("retired_at", models.DateTimeField(null=True)),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="golds",
                        to="datasets.project",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="golds",
                        to="annotation.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("box_xyxy", models.JSONField()),
                (
                    "label",
                    models.CharField(
                        help_text="Its fine label, or else its material", max_length=200
                    ),
                ),
                (
                    "stimuli",
                    models.JSONField(
                        default=list, help_text="A random key for each condition's picture"
                    ),
                ),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="annotation.experiment",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="datasets.region",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="question",
            name="trial",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questions",
                to="annotation.trial",
            ),
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(blank=True, max_length=64)),
                (
                    "return_to",
                    models.CharField(
                        blank=True, help_text="The marketplace's origin", max_length=100
                    ),
                ),
                (
                    "receipt",
                    models.CharField(
                        default=annotation.models.campaigns.new_key,
                        help_text="Shown once it is saved",
                        max_length=24,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("saved", "Saved"),
                            ("submitted", "Submitted"),
                            ("approved", "Approved"),
                            ("paid", "Paid"),
                            ("rejecting", "Rejecting"),
                            ("rejected", "Rejected"),
                            ("abandoned", "Abandoned"),
                        ],
                        default="started",
                        max_length=10,
                    ),
                ),
                (
                    "is_verified",
                    models.BooleanField(default=False, help_text="The worker is who they said"),
                ),
                (
                    "standing_before",
                    models.JSONField(default=dict, help_text="To put back if they were not"),
                ),
                ("questions_left", models.PositiveIntegerField()),
                ("answers", models.PositiveIntegerField(default=0)),
                (
                    "is_cut_short",
                    models.BooleanField(default=False, help_text="There was no more work for them"),
                ),
                (
                    "is_withdrawn",
                    models.BooleanField(default=False, help_text="They cut it short themselves"),
                ),
                ("seconds", models.FloatField(help_text="How long it took, once saved", null=True)),
                ("problem", models.TextField(blank=True, help_text="Why it needs a curator")),
                ("reason", models.TextField(blank=True, help_text="The curator's, for not paying")),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "deadline",
                    models.DateTimeField(help_text="For the marketplace's word", null=True),
                ),
                ("saved_at", models.DateTimeField(null=True)),
                ("submitted_at", models.DateTimeField(null=True)),
                ("approved_at", models.DateTimeField(null=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="annotation.campaign",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="annotation.listing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=annotation.models.campaigns.new_key,
                        help_text="Its idempotency token",
                        max_length=24,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("reward", "Reward"),
                            ("boxes", "Box bonus"),
                            ("top_up", "Top-up"),
                            ("compensation", "Compensation"),
                        ],
                        max_length=12,
                    ),
                ),
                ("amount", annotation.models.fields.MoneyField()),
                ("fee", annotation.models.fields.MoneyField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("intended", "Intended"),
                            ("sent", "Sent"),
                            ("unknown", "Unknown"),
                            ("paid", "Paid"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="intended",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True, help_text="Why it needs a curator")),
                (
                    "is_cleared",
                    models.BooleanField(
                        default=False, help_text="A curator checked that it is unpaid"
                    ),
                ),
                (
                    "is_by_hand",
                    models.BooleanField(default=False, help_text="Paid outside any marketplace"),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When to look at it next"
                    ),
                ),
                ("sent_at", models.DateTimeField(null=True)),
                ("paid_at", models.DateTimeField(null=True)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="annotation.campaign",
                    ),
                ),
                (
                    "carrier",
                    models.ForeignKey(
                        help_text="The submission that the marketplace files it under",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="carried_payments",
                        to="annotation.visit",
                    ),
                ),
                (
                    "visit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="annotation.visit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(help_text="For curators only; never exported", max_length=150),
                ),
                (
                    "pseudonym",
                    models.CharField(
                        default=annotation.models.workers.new_pseudonym, max_length=20
                    ),
                ),
                (
                    "marketplace",
                    models.CharField(blank=True, help_text="Empty if invited", max_length=20),
                ),
                (
                    "external_id",
                    models.CharField(blank=True, help_text="Never exported", max_length=64),
                ),
                (
                    "link_key",
                    models.CharField(default=annotation.models.workers.new_link_key, max_length=16),
                ),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "voided_at",
                    models.DateTimeField(
                        help_text="When a curator undid all their work", null=True
                    ),
                ),
                (
                    "erased_at",
                    models.DateTimeField(help_text="When an owner erased who they are", null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "consent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.consentversion",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="workers",
                        to="datasets.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="Set for a curator who annotates",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="workers",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="visit",
            name="worker",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="visits",
                to="annotation.worker",
            ),
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("qualified", "Qualified"),
                            ("suspended", "Suspended"),
                        ],
                        default="candidate",
                        max_length=10,
                    ),
                ),
                ("set_by_curator", models.BooleanField(default=False)),
                ("tutorial_done", models.BooleanField(default=False)),
                ("failed_tests", models.PositiveSmallIntegerField(default=0)),
                (
                    "record",
                    models.JSONField(
                        default=dict, help_text="[right, asked] for each class of gold"
                    ),
                ),
                (
                    "record_after_id",
                    models.BigIntegerField(default=0, help_text="Answers up to this are forgiven"),
                ),
                (
                    "recent_paces",
                    models.JSONField(
                        default=list, help_text="Seconds per answer, on the last pages"
                    ),
                ),
                ("is_too_fast", models.BooleanField(default=False)),
                (
                    "misses_gold",
                    models.BooleanField(default=False, help_text="Their answers cannot be scored"),
                ),
                ("last_page_at", models.DateTimeField(null=True)),
                (
                    "bookmark",
                    models.BigIntegerField(
                        default=0,
                        help_text="Before this place in the queue there is nothing for them",
                    ),
                ),
                ("bookmarked_at", models.DateTimeField(null=True)),
                (
                    "recount_owed",
                    models.BooleanField(
                        default=False,
                        help_text="Just qualified, so answers that were waiting can count",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=1000)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "image",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="datasets.image",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GroupMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        choices=[("excluded", "Excluded"), ("qualified", "Qualified")],
                        max_length=10,
                    ),
                ),
                (
                    "is_certain",
                    models.BooleanField(
                        default=False, help_text="No call about them is unanswered"
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="annotation.campaign",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pay",
                    models.CharField(
                        blank=True, help_text="As an invited worker was told", max_length=100
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("work", "Work"),
                            ("tutorial", "Tutorial"),
                            ("test", "Test"),
                            ("trial", "Trial"),
                        ],
                        default="work",
                        max_length=10,
                    ),
                ),
                ("question_ids", models.JSONField(help_text="In the order of the page")),
                ("gold_ids", models.JSONField(help_text="For each position: its gold, or null")),
                (
                    "page",
                    models.JSONField(
                        help_text="What the worker was shown; answers are checked against it"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("leased", "Leased"),
                            ("lapsed", "Lapsed"),
                            ("submitted", "Submitted"),
                        ],
                        default="leased",
                        max_length=10,
                    ),
                ),
                ("leased_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField()),
                ("submitted_at", models.DateTimeField(null=True)),
                ("submission_digest", models.CharField(blank=True, max_length=64)),
                ("saved_answers", models.PositiveSmallIntegerField(default=0)),
                (
                    "seconds",
                    models.FloatField(
                        default=0, help_text="The browser's figure, within the server's"
                    ),
                ),
                (
                    "notice",
                    models.TextField(
                        blank=True, help_text="What the worker was told on submitting"
                    ),
                ),
                (
                    "feedback",
                    models.JSONField(default=list, help_text="A tutorial's verdict on each answer"),
                ),
                (
                    "visit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pages",
                        to="annotation.visit",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.JSONField()),
                ("choice", models.CharField(help_text="The content, as a vote", max_length=40)),
                (
                    "weight",
                    models.FloatField(help_text="When cast, if under a weighted rule", null=True),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("unverified", "Unverified"),
                            ("counted", "Counted"),
                            ("surplus", "Surplus"),
                            ("void", "Void"),
                            ("gold", "Gold"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "was_counted",
                    models.BooleanField(default=False, help_text="Before it was voided"),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="As the worker's browser measured it", null=True),
                ),
                (
                    "score",
                    models.FloatField(
                        help_text="Against gold, 0 to 1; null if it tells nothing", null=True
                    ),
                ),
                ("is_right", models.BooleanField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="annotation.assignment",
                    ),
                ),
                (
                    "gold",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="annotation.gold",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="annotation.question",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WorkerEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(blank=True, max_length=20)),
                ("what", models.CharField(max_length=60)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "budget__gte",
                        django.db.models.expressions.CombinedExpression(
                            models.F("reserved"), "+", models.F("spent")
                        ),
                    ),
                    ("reserved__gte", 0),
                ),
                name="within_budget",
            ),
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "closed"), _negated=True),
                fields=("project", "stage", "marketplace"),
                name="one_live_campaign",
            ),
        ),
        migrations.AddConstraint(
            model_name="consentversion",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_version"),
        ),
        migrations.AddConstraint(
            model_name="experiment",
            constraint=models.UniqueConstraint(fields=("project", "title"), name="one_experiment"),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["campaign"], name="listing_live"
            ),
        ),
        migrations.AddConstraint(
            model_name="gold",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired_at", None)), fields=("question",), name="one_live_gold"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("experiment", "region"), name="one_trial"),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("needed__gt", models.F("held"))),
                fields=["project", "stage", "place", "id"],
                name="question_open",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("needed__gt", models.F("held"))),
                fields=["project", "stage", "material", "place", "id"],
                name="question_open_by_material",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("label_owed", True)),
                fields=["project", "id"],
                name="question_label_owed",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(
                    ("outcome__in", ["doubtful", "undecided"]), ("doubt__gte", 0.9), _connector="OR"
                ),
                fields=["project"],
                name="question_split",
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("trial__isnull", False)),
                fields=["trial"],
                name="question_of_trial",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(
                fields=("project", "stage", "subject_key"), name="one_question"
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.CheckConstraint(
                condition=models.Q(("held__gte", 0), ("needed__gte", 0)), name="slots_add_up"
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(fields=["campaign", "state"], name="payment_by_state"),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("kind__in", ["reward", "compensation"]),
                    models.Q(("state", "cancelled"), _negated=True),
                ),
                fields=("visit",),
                name="one_reward",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("kind", "boxes"), models.Q(("state", "cancelled"), _negated=True)
                ),
                fields=("visit",),
                name="one_box_bonus",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0), ("fee__gte", 0)), name="pays_something"
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                fields=("project", "user"), name="one_worker_per_curator"
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                fields=("project", "pseudonym"), name="one_pseudonym"
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                condition=models.Q(("marketplace", ""), _negated=True),
                fields=("project", "marketplace", "external_id"),
                name="one_worker_per_account",
            ),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(fields=["campaign", "state"], name="visit_by_state"),
        ),
        migrations.AddConstraint(
            model_name="visit",
            constraint=models.UniqueConstraint(
                fields=("listing", "external_id", "worker"), name="one_visit"
            ),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(
                condition=models.Q(("recount_owed", True)),
                fields=["worker"],
                name="standing_recount_owed",
            ),
        ),
        migrations.AddConstraint(
            model_name="standing",
            constraint=models.UniqueConstraint(fields=("worker", "stage"), name="one_standing"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(fields=("worker", "image"), name="one_report"),
        ),
        migrations.AddConstraint(
            model_name="groupmember",
            constraint=models.UniqueConstraint(
                fields=("campaign", "group", "worker"), name="one_member"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["worker", "state", "stage"], name="assignment_by_worker"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["state", "expires_at"], name="assignment_by_expiry"),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("is_right__isnull", False)),
                fields=["worker", "id"],
                name="answer_graded",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(fields=("question", "worker"), name="one_vote"),
        ),
    ]
