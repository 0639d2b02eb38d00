from django.urls import path

from curation.accounts import views

site_pages = [
    path("sign-in/<str:secret>", views.redeem, name="sign-in"),
    path("sign-in", views.signed_out, name="signed-out"),
    path("sign-out", views.sign_out, name="sign-out"),
    path("account", views.account, name="account"),
]
