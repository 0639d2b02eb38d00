from django.urls import path

from curation.explorer import correction_views
from curation.removing import views

removing_patterns = [
    path("housekeeping", views.housekeeping, name="housekeeping"),
    path("rename", views.rename, name="rename"),
    path("remove", views.remove_project, name="remove-project"),
    path("remove/choose", views.choose_images, name="choose-to-remove"),
    path("remove/images", views.remove_images, name="remove-images"),
    path("remove/imports/<int:imported_id>", views.remove_import, name="remove-import"),
    path("images/<int:image_id>/correct", correction_views.correct_image, name="correct-image"),
]
