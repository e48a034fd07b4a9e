from django.urls import path

from chatapp.memory import views

urlpatterns = [
    path("", views.memories, name="memories"),
    path("<int:memory_id>/", views.memories, name="memory"),
    path("delete/", views.delete, name="delete_memories"),
]
