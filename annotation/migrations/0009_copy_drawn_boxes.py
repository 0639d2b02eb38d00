"""Makes a row of each [answer id, instance] that a region lists."""

from typing import Any

from django.db import migrations

PAIRS = {
    "sqlite": """
        SELECT r.id AS region_id, json_extract(pair.value, '$[0]') AS answer_id,
            json_extract(pair.value, '$[1]') AS instance
        FROM datasets_region r, json_each(r.drawn_in) pair""",
    "postgresql": """
        SELECT r.id AS region_id, (pair ->> 0)::bigint AS answer_id, (pair ->> 1)::int AS instance
        FROM datasets_region r, jsonb_array_elements(r.drawn_in) pair""",
}
LISTS = {
    "sqlite": "json_group_array(json_array(answer_id, instance))",
    "postgresql": "jsonb_agg(jsonb_build_array(answer_id, instance))",
}


def to_rows(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(f"""
        INSERT INTO annotation_drawnbox (region_id, answer_id, instance)
        SELECT * FROM ({PAIRS[schema_editor.connection.vendor]}) pairs
        WHERE EXISTS (SELECT 1 FROM annotation_answer a WHERE a.id = pairs.answer_id)""")


def to_lists(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(f"""
        UPDATE datasets_region SET drawn_in = (
            SELECT {LISTS[schema_editor.connection.vendor]} FROM (
                SELECT answer_id, instance FROM annotation_drawnbox
                WHERE region_id = datasets_region.id ORDER BY answer_id
            ) its
        )
        WHERE id IN (SELECT region_id FROM annotation_drawnbox)""")
    schema_editor.execute("DELETE FROM annotation_drawnbox")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_drawn_boxes_and_differences")]

    operations = [migrations.RunPython(to_rows, to_lists)]
