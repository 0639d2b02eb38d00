from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from curation.admin import site as operator_site

urlpatterns = [
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path(
        "api/docs",
        SpectacularSwaggerSplitView.as_view(template_name="api_docs.html"),
        name="api-docs",
    ),
    path("admin/", operator_site.urls),
    path("", include("annotation.web.urls")),
    path("", include("curation.urls")),
]
