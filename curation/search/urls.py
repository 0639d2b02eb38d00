from django.urls import path

from curation.search import api, views

SUBSET = "subsets/<int:subset_id>"

pages = [
    path("search/warm-up", views.warm_up, name="warm-up-search"),
    path("search/await-model", views.await_model, name="await-search-model"),
    path("subsets", views.subsets, name="subsets"),
    path("subsets/save", views.save, name="save-subset"),
    path(f"{SUBSET}/crowd", views.give_to_crowd, name="subset-to-crowd"),
    path(f"{SUBSET}/delete", views.delete, name="delete-subset"),
]
calls = [
    path("search", api.SearchView.as_view()),
    path("review/mistakes", api.MistakesView.as_view()),
    path("subsets", api.SubsetListView.as_view()),
    path(SUBSET, api.SubsetView.as_view()),
]
