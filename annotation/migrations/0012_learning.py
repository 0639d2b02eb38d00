import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0011_drop_listed_differences"),
        ("datasets", "0014_probabilities"),
    ]

    operations = [
        migrations.CreateModel(
            name="Learning",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                (
                    "is_owed",
                    models.BooleanField(default=True, help_text="What is known has changed since"),
                ),
                (
                    "index_seen",
                    models.BigIntegerField(help_text="Null unless pictures could help", null=True),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="No fit starts before this"
                    ),
                ),
                (
                    "is_running",
                    models.BooleanField(default=False, help_text="Or was, when it was cut off"),
                ),
                ("learnt_at", models.DateTimeField(null=True)),
                ("pages", models.PositiveIntegerField(default=0, help_text="How many it read")),
                (
                    "checks",
                    models.JSONField(
                        default=list, help_text="[question, material, what it checks]"
                    ),
                ),
                (
                    "lessons",
                    models.JSONField(
                        default=list, help_text="Questions to put to a curator, best first"
                    ),
                ),
                ("lessons_given", models.PositiveIntegerField(default=0)),
                ("calibration", models.JSONField(null=True)),
                (
                    "costs",
                    models.JSONField(
                        default=list, help_text="Of the learned rule, at each accepted error"
                    ),
                ),
                (
                    "pictured",
                    models.JSONField(
                        default=list, help_text="The materials that the picture helps with"
                    ),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="question",
            name="question_split",
        ),
        migrations.AddField(
            model_name="answer",
            name="is_check",
            field=models.BooleanField(default=False, help_text="Asked again to measure its worker"),
        ),
        migrations.AddField(
            model_name="page",
            name="check_ids",
            field=models.JSONField(
                default=list, help_text="Its settled questions, asked as checks"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="prior",
            field=models.JSONField(
                help_text="The `log_odds` that each choice starts from, and if by the `picture`",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="probability",
            field=models.FloatField(help_text="That the outcome is right, once fitted", null=True),
        ),
        migrations.AddField(
            model_name="standing",
            name="agreement",
            field=models.JSONField(default=dict, help_text="[agreed, compared] for each class"),
        ),
        migrations.AddField(
            model_name="standing",
            name="answer_count",
            field=models.PositiveIntegerField(default=0, help_text="Of those that are watched"),
        ),
        migrations.AddField(
            model_name="standing",
            name="careless_from_id",
            field=models.BigIntegerField(
                help_text="While they are stopped for carelessness: the page on which it began",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="check_share",
            field=models.FloatField(
                default=0, help_text="Of their next page, to settle a suspicion"
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="run_choice",
            field=models.CharField(blank=True, help_text="Their latest answer", max_length=40),
        ),
        migrations.AddField(
            model_name="standing",
            name="run_length",
            field=models.PositiveIntegerField(
                default=0, help_text="How often in a row it was that"
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="suspicion",
            field=models.FloatField(help_text="The chance that they are careless", null=True),
        ),
        migrations.AddField(
            model_name="standing",
            name="takes_hard",
            field=models.BooleanField(default=False, help_text="Split votes go to them first"),
        ),
        migrations.AddField(
            model_name="standing",
            name="watched_after_id",
            field=models.BigIntegerField(default=0, help_text="Pages up to this are excused"),
        ),
        migrations.AddField(
            model_name="standing",
            name="weighing_owed",
            field=models.BooleanField(default=False, help_text="No fit has seen their last page"),
        ),
        migrations.AddField(
            model_name="standing",
            name="weights",
            field=models.JSONField(default=dict, help_text="By choice, under the learned rule"),
        ),
        migrations.AlterField(
            model_name="answer",
            name="status",
            field=models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("unverified", "Unverified"),
                    ("counted", "Counted"),
                    ("surplus", "Surplus"),
                    ("void", "Void"),
                    ("set_aside", "Set Aside"),
                    ("gold", "Gold"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="answer",
            name="was_counted",
            field=models.BooleanField(default=False, help_text="Before it was taken out"),
        ),
        migrations.AlterField(
            model_name="answer",
            name="weight",
            field=models.FloatField(help_text="What it counts for, if its rule asks", null=True),
        ),
        migrations.AlterField(
            model_name="question",
            name="support",
            field=models.JSONField(
                default=dict, help_text="Their weights, if the rule weighs them"
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(
                    ("outcome__in", ["doubtful", "undecided"]),
                    ("probability__lt", 0.7),
                    _connector="OR",
                ),
                fields=["project"],
                name="question_split",
            ),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(
                condition=models.Q(("weighing_owed", True)),
                fields=["worker"],
                name="standing_weighing_owed",
            ),
        ),
        migrations.AddField(
            model_name="learning",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="learnings",
                to="datasets.project",
            ),
        ),
        migrations.AddConstraint(
            model_name="learning",
            constraint=models.UniqueConstraint(fields=("project", "stage"), name="one_learning"),
        ),
    ]
