"""Only those of allauth's pages that work without a mail server."""

from allauth.account import views as allauth
from django.urls import path, reverse_lazy

from chatapp.accounts import views

change_password = allauth.PasswordChangeView.as_view(success_url=reverse_lazy("chat"))

urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/password/change/", change_password, name="account_change_password"),
    path("setup/<str:token>/", views.setup, name="setup"),
    path("setup/<str:token>/test/", views.setup_test, name="setup_test"),
]
