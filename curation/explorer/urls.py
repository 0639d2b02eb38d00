from django.urls import path, re_path

from curation.explorer import api, correction_views, image_views, views
from datasets.images.files import VIEWABLE_PATTERN

IMAGE = "images/<int:image_id>"

pages = [
    path("images", views.images, name="images"),
    path("regions", views.regions, name="regions"),
    path("statistics", views.statistics, name="statistics"),
    path("statistics/<slug:table>.csv", views.numbers, name="numbers"),
    path("heatmaps", views.heatmap_page, name="heatmaps"),
    path(f"{IMAGE}/", image_views.image, name="image"),
    path(f"{IMAGE}/map.png", image_views.map_overlay, name="map-overlay"),
    path(f"{IMAGE}/crop.jpg", image_views.crop, name="crop"),
    re_path(rf"^images/(?P<image_id>[0-9]+)/(?P<name>{VIEWABLE_PATTERN})$", image_views.pixels),
    path(f"{IMAGE}/correct", correction_views.correct_image, name="correct-image"),
]
calls = [
    path("images", api.ImageListView.as_view()),
    path(IMAGE, api.ImageView.as_view()),
    path("regions", api.RegionListView.as_view()),
    path("regions/<int:region_id>", api.RegionView.as_view()),
    path("statistics", api.StatisticsView.as_view()),
]
