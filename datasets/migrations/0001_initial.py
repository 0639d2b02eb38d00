import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Material",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("position", models.PositiveIntegerField()),
                ("retired", models.BooleanField(default=False, help_text="Removed from the study")),
                (
                    "category_id",
                    models.PositiveIntegerField(help_text="Its id in every export; never reused"),
                ),
            ],
            options={
                "ordering": ["position"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Region",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "drawn_in",
                    models.JSONField(
                        default=list, help_text="[answer id, instance] of each box behind it"
                    ),
                ),
                (
                    "support",
                    models.PositiveSmallIntegerField(
                        help_text="How many workers' counted answers hold it; null if not from workers",
                        null=True,
                    ),
                ),
                ("x0", models.FloatField()),
                ("y0", models.FloatField()),
                ("x1", models.FloatField()),
                ("y1", models.FloatField()),
                (
                    "extreme_points",
                    models.JSONField(help_text="Four [x, y] pairs, as clicked", null=True),
                ),
                (
                    "is_crowd",
                    models.BooleanField(
                        default=False, help_text="COCO's iscrowd, kept from an import"
                    ),
                ),
                ("score", models.FloatField(null=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("curator", "Curator"),
                            ("import", "Import"),
                            ("model", "Model"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "review",
                    models.CharField(
                        choices=[
                            ("unreviewed", "Unreviewed"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("replaced", "Replaced"),
                        ],
                        default="unreviewed",
                        max_length=10,
                    ),
                ),
                (
                    "model_version",
                    models.CharField(blank=True, help_text="Such as “detector v3”", max_length=40),
                ),
                (
                    "audit",
                    models.CharField(
                        choices=[
                            ("unasked", "Unasked"),
                            ("asked", "Asked"),
                            ("verified", "Verified"),
                            ("failed", "Failed"),
                        ],
                        default="unasked",
                        max_length=10,
                    ),
                ),
                (
                    "audit_set",
                    models.PositiveIntegerField(
                        help_text="Sets are asked about in order", null=True
                    ),
                ),
                (
                    "audit_votes",
                    models.JSONField(default=dict, help_text="Counted votes by choice"),
                ),
                (
                    "fine_state",
                    models.CharField(
                        choices=[
                            ("unknown", "Unknown"),
                            ("labelled", "Labelled"),
                            ("undecided", "Undecided"),
                            ("not_material", "Not this material"),
                        ],
                        default="unknown",
                        max_length=12,
                    ),
                ),
                (
                    "fine_votes",
                    models.JSONField(default=dict, help_text="Counted votes by label name"),
                ),
                (
                    "fine_origin",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("worker", "Worker"),
                            ("curator", "Curator"),
                            ("import", "Import"),
                            ("model", "Model"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "fine_version",
                    models.CharField(
                        blank=True,
                        help_text="Of the model that last suggested a fine label",
                        max_length=40,
                    ),
                ),
                ("outline_owed", models.BooleanField(default=True)),
                (
                    "outline_error",
                    models.TextField(blank=True, help_text="Why the last try made no outline"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("slug", models.SlugField(allow_unicode=True, max_length=100, unique=True)),
                ("rules_document", models.JSONField()),
                (
                    "revision",
                    models.PositiveIntegerField(default=0, help_text="Counts changes to the study"),
                ),
                (
                    "one_vote_crowd_confirmed",
                    models.BooleanField(
                        default=False,
                        help_text="A curator chose to let a single stranger's vote settle a label",
                    ),
                ),
                (
                    "origin",
                    models.TextField(
                        blank=True, help_text="The source that a command made it from"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="What the dataset is, and why it was made",
                        max_length=5000,
                    ),
                ),
                (
                    "creators",
                    models.CharField(blank=True, help_text="Whom to credit", max_length=500),
                ),
                (
                    "licence",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("CC-BY-4.0", "CC BY 4.0"),
                            ("CC-BY-SA-4.0", "CC BY-SA 4.0"),
                            ("CC-BY-NC-4.0", "CC BY-NC 4.0"),
                            ("CC0-1.0", "CC0 1.0"),
                        ],
                        help_text="Of the labels, not the images",
                        max_length=20,
                    ),
                ),
                (
                    "is_published",
                    models.BooleanField(default=False, help_text="Anyone may browse and download"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("resolved_flag_ids", models.JSONField(default=list)),
                ("is_undoable", models.BooleanField(default=True)),
                (
                    "curator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="undone_by",
                        to="datasets.decision",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sha256",
                    models.CharField(
                        db_index=True, help_text="Of the original file", max_length=64
                    ),
                ),
                (
                    "source_name",
                    models.TextField(help_text="Its path as imported, relative to the source"),
                ),
                (
                    "source_stamp",
                    models.CharField(
                        blank=True,
                        help_text="Spares reading an unchanged file again",
                        max_length=80,
                    ),
                ),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                (
                    "split",
                    models.CharField(
                        choices=[("train", "Train"), ("val", "Val"), ("test", "Test")], max_length=5
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("artist", models.TextField(blank=True)),
                ("date_text", models.TextField(blank=True)),
                ("year_from", models.IntegerField(null=True)),
                ("year_to", models.IntegerField(null=True)),
                (
                    "date_is_approximate",
                    models.BooleanField(default=False, help_text="Such as “ca. 1650”"),
                ),
                ("gallery", models.TextField(blank=True)),
                ("accession_number", models.TextField(blank=True)),
                ("licence", models.TextField(blank=True)),
                ("source_url", models.TextField(blank=True)),
                (
                    "extra",
                    models.JSONField(default=dict, help_text="The metadata table's other columns"),
                ),
                (
                    "likeness",
                    models.CharField(blank=True, help_text="A perceptual hash", max_length=36),
                ),
                ("likeness_reviewed", models.BooleanField(default=False)),
                (
                    "on_hold",
                    models.BooleanField(
                        default=False, help_text="A curator has stopped its questions"
                    ),
                ),
                (
                    "questions_owed",
                    models.BooleanField(
                        default=True,
                        help_text="What is known has changed since its questions were planned",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "looks_like",
                    models.ForeignKey(
                        help_text="An earlier near-duplicate",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.image",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FineLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("position", models.PositiveIntegerField()),
                ("retired", models.BooleanField(default=False, help_text="Removed from the study")),
                (
                    "material",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fine_labels",
                        to="datasets.material",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Outline",
            fields=[
                (
                    "region",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="outline",
                        serialize=False,
                        to="datasets.region",
                    ),
                ),
                ("segmentation", models.JSONField(help_text="COCO polygons, or compressed RLE")),
                ("area", models.BigIntegerField(help_text="In pixels")),
                ("method", models.CharField(blank=True, max_length=40)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("curator", "Curator"),
                            ("import", "Import"),
                            ("model", "Model"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "review",
                    models.CharField(
                        choices=[
                            ("unreviewed", "Unreviewed"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("replaced", "Replaced"),
                        ],
                        default="unreviewed",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="region",
            name="fine_label",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="regions",
                to="datasets.finelabel",
            ),
        ),
        migrations.AddField(
            model_name="region",
            name="image",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="regions",
                to="datasets.image",
            ),
        ),
        migrations.AddField(
            model_name="region",
            name="material",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="regions",
                to="datasets.material",
            ),
        ),
        migrations.AddField(
            model_name="region",
            name="relabelled_from",
            field=models.ForeignKey(
                help_text="Of another material",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="datasets.region",
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "summary",
                    models.TextField(help_text="It follows the curator's name: “accepted it”"),
                ),
                (
                    "before",
                    models.JSONField(
                        help_text="What it overwrote; null if the label is new", null=True
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="datasets.decision",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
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
                    "region",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="datasets.region",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Presence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("present", "Present"),
                            ("doubtful", "Doubtful"),
                            ("absent", "Absent"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("curator", "Curator"),
                            ("import", "Import"),
                            ("model", "Model"),
                        ],
                        max_length=10,
                    ),
                ),
                ("votes", models.JSONField(default=dict, help_text="Counted votes by choice")),
                (
                    "withdrawn_reviews",
                    models.JSONField(
                        default=dict,
                        help_text="By region id, the reviews that marking it absent overwrote",
                    ),
                ),
                (
                    "times_reasked",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="How often a curator has asked for its boxes again"
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="presences",
                        to="datasets.image",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="presences",
                        to="datasets.material",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="region",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="regions",
                to="datasets.project",
            ),
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("curator", "Curator"), ("viewer", "Viewer")],
                        max_length=10,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="material",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="materials",
                to="datasets.project",
            ),
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("none_found", "None Found"),
                            ("not_material", "Not Material"),
                            ("unsupported", "Unsupported"),
                            ("contradicted", "Contradicted"),
                            ("model_sees_it", "Model Sees It"),
                            ("model_sees_none", "Model Sees None"),
                        ],
                        max_length=20,
                    ),
                ),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "resolved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="datasets.image",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="datasets.material",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="datasets.region",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(help_text="Its path inside what was dropped")),
                ("storage_name", models.CharField(max_length=100)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="datasets.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="finelabel",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired", False)),
                fields=("material", "name"),
                name="one_fine_label_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="presence",
            constraint=models.UniqueConstraint(fields=("image", "material"), name="one_presence"),
        ),
        migrations.AddIndex(
            model_name="region",
            index=models.Index(fields=["project", "id"], name="region_by_project"),
        ),
        migrations.AddIndex(
            model_name="region",
            index=models.Index(
                condition=models.Q(("outline_error__gt", "")),
                fields=["project"],
                name="region_outline_failed",
            ),
        ),
        migrations.AddIndex(
            model_name="region",
            index=models.Index(
                condition=models.Q(("outline_owed", True)),
                fields=["project", "id"],
                name="region_outline_owed",
            ),
        ),
        migrations.AddConstraint(
            model_name="region",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("x0__gte", 0),
                    ("x1__gt", models.F("x0")),
                    ("y0__gte", 0),
                    ("y1__gt", models.F("y0")),
                ),
                name="region_has_area",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_membership"),
        ),
        migrations.AddConstraint(
            model_name="material",
            constraint=models.UniqueConstraint(
                fields=("project", "category_id"), name="one_category_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="material",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired", False)),
                fields=("project", "name"),
                name="one_material_name",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("questions_owed", True)),
                fields=["project", "id"],
                name="image_questions_owed",
            ),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(fields=("project", "sha256"), name="one_image"),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(
                condition=models.Q(("region", None)),
                fields=("kind", "image", "material"),
                name="one_flag_per_presence",
            ),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(
                fields=("kind", "region"), name="one_flag_per_region"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["project", "id"], name="decision_by_project"),
        ),
    ]
