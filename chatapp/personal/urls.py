from django.urls import path

from chatapp.personal import views

urlpatterns = [
    path("settings/", views.instructions, name="settings"),
    path("settings/prompts/", views.prompts, name="prompts"),
    path("settings/prompts/<int:prompt_id>/", views.prompts, name="prompt"),
    path("settings/prompts/<int:prompt_id>/delete/", views.delete_prompt, name="delete_prompt"),
    path("settings/account/", views.account, name="account"),
    path("prompts/", views.offered_prompts),
]
