from django.urls import path

from curation.quality import views

GOLD = "gold/<int:gold_id>"

pages = [
    path("gold", views.gold_list, name="gold"),
    path("agreement", views.agreement, name="agreement"),
    path("answers/<int:answer_id>/gold", views.answer_to_gold, name="gold-answer"),
    path(f"{GOLD}/retire", views.retire_gold, name="retire-gold"),
    path(f"{GOLD}/exhaustive", views.set_exhaustive, {"is_exhaustive": True}, "gold-exhaustive"),
    path(f"{GOLD}/partial", views.set_exhaustive, {"is_exhaustive": False}, "gold-partial"),
]
