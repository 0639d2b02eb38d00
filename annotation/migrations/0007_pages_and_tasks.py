"""Gives two tables the names that the site and the manual call their rows by."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_open_questions_by_image")]

    operations = [
        migrations.RemoveConstraint("payment", "one_reward"),
        migrations.RemoveConstraint("payment", "one_box_bonus"),
        migrations.RemoveConstraint("visit", "one_visit"),
        migrations.RenameModel("Assignment", "Page"),
        migrations.RenameModel("Visit", "Task"),
        migrations.RenameField("page", "page", "items"),
        migrations.RenameField("page", "visit", "task"),
        migrations.RenameField("answer", "assignment", "page"),
        migrations.RenameField("payment", "visit", "task"),
        migrations.RenameField("removedboxes", "visit", "task"),
        migrations.RenameIndex(
            model_name="page",
            new_name="page_by_worker",
            old_name="assignment_by_worker",
        ),
        migrations.RenameIndex(
            model_name="page",
            new_name="page_by_expiry",
            old_name="assignment_by_expiry",
        ),
        migrations.RenameIndex(
            model_name="task",
            new_name="task_by_state",
            old_name="visit_by_state",
        ),
        migrations.AlterField(
            model_name="page",
            name="worker",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pages",
                to="annotation.worker",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="campaign",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="tasks",
                to="annotation.campaign",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="listing",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="tasks",
                to="annotation.listing",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="worker",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="tasks",
                to="annotation.worker",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("kind__in", ["reward", "compensation"]),
                    models.Q(("state", "cancelled"), _negated=True),
                ),
                fields=("task",),
                name="one_reward",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("kind", "boxes"), models.Q(("state", "cancelled"), _negated=True)
                ),
                fields=("task",),
                name="one_box_bonus",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                fields=("listing", "external_id", "worker"), name="one_task"
            ),
        ),
    ]
